// The table of kernels for a lane type.
//
// A file that includes this is compiled for its instruction set, and the linker keeps one copy of each inline function.
// So every function that such a file emits must have the lane type in its name; tests/isa_symbols.sh checks that.
#pragma once

#include "engine/core/kernels.h"
#include "engine/schemes/mldsa/simd/keygen.h"
#include "engine/schemes/mldsa/simd/sign.h"
#include "engine/schemes/mldsa/simd/verify.h"

namespace pqsign::cpu {

template <class L>
struct MlDsaLanes {
  static bool generate(const KeyBatch& batch) {
    mldsa::with_parameters(batch.algorithm.set, [&]<class P>(P) { mldsa::simd::KeyGenerator<L, P>::generate(batch); });
    return true;
  }

  static bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
    return mldsa::with_parameters(batch.algorithm.set, [&]<class P>(P) {
      return mldsa::simd::Signer<L, P>::sign(batch, order, randomness, signatures);
    });
  }

  static void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
    mldsa::with_parameters(batch.algorithm.set, [&]<class P>(P) {
      mldsa::simd::Verifier<L, P>::verify(batch, order, signatures, verdicts);
    });
  }
};

template <class L>
constexpr Kernels lane_kernels(const SignatureKernels& falcon, const KemKernels& mlkem) {
  return {.absorber = keccak::LaneSponges<L>::absorber(),
          .mldsa = {MlDsaLanes<L>::generate, MlDsaLanes<L>::sign, MlDsaLanes<L>::verify},
          .falcon = falcon,
          .mlkem = mlkem};
}

}  // namespace pqsign::cpu
