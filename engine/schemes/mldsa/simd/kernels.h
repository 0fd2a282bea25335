// ML-DSA's table of kernels for a lane type. See engine/core/scheme/kernels.h for the rule that such code must keep.
#pragma once

#include "engine/core/scheme/kernels.h"
#include "engine/schemes/mldsa/simd/keygen.h"
#include "engine/schemes/mldsa/simd/sign.h"
#include "engine/schemes/mldsa/simd/verify.h"

namespace pqsign::mldsa::simd {

template <class L>
struct Kernels {
  static bool generate(const KeyBatch& batch) {
    with_parameters(batch.algorithm.set, [&]<class P>(P) { KeyGenerator<L, P>::generate(batch); });
    return true;
  }

  static bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
    return with_parameters(batch.algorithm.set,
                           [&]<class P>(P) { return Signer<L, P>::sign(batch, order, randomness, signatures); });
  }

  static void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
    with_parameters(batch.algorithm.set,
                    [&]<class P>(P) { Verifier<L, P>::verify(batch, order, signatures, verdicts); });
  }

  static constexpr cpu::Kernels table = {.generate = generate, .sign = sign, .verify = verify};
};

}  // namespace pqsign::mldsa::simd
