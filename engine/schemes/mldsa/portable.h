// ML-DSA for batches on any CPU, and the key operations that need no back end.
#pragma once

#include "engine/core/batch.h"

namespace pqsign::mldsa::portable {

// See cpu::SignatureKernels.
bool generate(const KeyBatch& batch);
bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures);
void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts);

// Derives the public key of a fully encoded private key. False if s1 or s2 is out of range, or if the key's own tr
// and t0 are not the ones that follow from them.
bool derive_public_key(const Algorithm& algorithm, ByteView private_key, ByteSpan public_key);

}  // namespace pqsign::mldsa::portable
