// Falcon's table of kernels for a lane type. See cpu/lane_kernels.h for the rule that such code must keep.
#pragma once

#include "engine/core/kernels.h"
#include "engine/schemes/falcon/keygen/host.h"
#include "engine/schemes/falcon/signer.h"
#include "engine/schemes/falcon/verifier.h"

namespace pqsign::falcon {

// `Own` is the table that these belong to, for its Keccak, whose lane type is `KeccakLanes`.
template <class L, class KeccakLanes, const cpu::Kernels& Own>
struct Kernels {
  static bool generate(const KeyBatch& batch) {
    return with_parameters(batch.algorithm.set, [&]<class P>(P) {
      return keygen::generate<KeccakLanes, P>(batch.seeds, batch.public_keys, batch.private_keys);
    });
  }

  static bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
    return with_parameters(batch.algorithm.set, [&]<class P>(P) {
      return Signer<L, P>::sign(Own.absorber, batch, order, randomness, signatures);
    });
  }

  static void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
    with_parameters(batch.algorithm.set,
                    [&]<class P>(P) { Verifier<L, P>::verify(Own.absorber, batch, order, signatures, verdicts); });
  }

  static constexpr cpu::SignatureKernels table = {generate, sign, verify};
};

}  // namespace pqsign::falcon
