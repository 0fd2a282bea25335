// Falcon's table of kernels for a lane type. See engine/core/scheme/kernels.h for the rule that such code must keep.
#pragma once

#include "engine/core/scheme/kernels.h"
#include "engine/schemes/falcon/keygen/host.h"
#include "engine/schemes/falcon/rounding.h"
#include "engine/schemes/falcon/signer.h"
#include "engine/schemes/falcon/verifier.h"

namespace pqsign::falcon {

// `Absorber` is the instruction set's Keccak, whose lane type is `KeccakLanes`.
template <class L, class KeccakLanes, const keccak::Absorber& Absorber>
struct Kernels {
  static bool generate(const KeyBatch& batch) {
    const StandardRounding rounding;
    return with_parameters(batch.algorithm.set, [&]<class P>(P) {
      return keygen::generate<KeccakLanes, P>(batch.seeds, batch.public_keys, batch.private_keys);
    });
  }

  static bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
    const StandardRounding rounding;
    return with_parameters(batch.algorithm.set, [&]<class P>(P) {
      return Signer<L, P>::sign(Absorber, batch, order, randomness, signatures);
    });
  }

  static void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
    with_parameters(batch.algorithm.set,
                    [&]<class P>(P) { Verifier<L, P>::verify(Absorber, batch, order, signatures, verdicts); });
  }

  static constexpr cpu::Kernels table = {.generate = generate, .sign = sign, .verify = verify};
};

}  // namespace pqsign::falcon
