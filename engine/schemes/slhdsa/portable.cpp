// The reference, for batches.
#include "engine/core/scheme/kernels.h"
#include "engine/schemes/slhdsa/keys.h"
#include "engine/schemes/slhdsa/message.h"
#include "engine/schemes/slhdsa/reference.h"
#include "engine/schemes/slhdsa/row.h"

namespace pqsign::slhdsa {
namespace portable {
namespace {

bool generate(const KeyBatch& batch) {
  const Parameters p = Parameters::of(batch.algorithm.set);
  Bytes pk_root(p.n);
  for (size_t i = 0; i < batch.size(); ++i) {
    reference::compute_root(p, element(batch.seeds, i, p.seed_size()), pk_root);
    write_key_pair(batch, i, pk_root);
  }
  return true;
}

bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
  const Parameters p = Parameters::of(batch.algorithm.set);
  BatchMessages messages(batch);
  for (const uint32_t i : order) {
    reference::sign(p, batch.private_key(batch.items[i].key), messages.to_sign(i, randomness),
                    element(signatures, i, p.signature_size()));
  }
  return true;
}

void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
  const Parameters p = Parameters::of(batch.algorithm.set);
  BatchMessages messages(batch);
  for (const uint32_t i : order) {
    verdicts[i] = reference::verify(p, batch.public_key(batch.items[i].key), messages.to_verify(i, signatures),
                                    element(signatures, i, p.signature_size()));
  }
}

}  // namespace
}  // namespace portable

constexpr cpu::Kernels portable_kernels = {
    .generate = portable::generate, .sign = portable::sign, .verify = portable::verify};

}  // namespace pqsign::slhdsa
