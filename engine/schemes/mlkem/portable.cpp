// ML-KEM for batches on any CPU.
#include <memory>
#include <optional>

#include "engine/core/scheme/kernels.h"
#include "engine/schemes/mlkem/reference.h"
#include "engine/schemes/mlkem/row.h"

namespace pqsign::mlkem {
namespace {

// Calls `action(index, key)` for each item, with its key expanded.
template <class Key, class Action>
void for_each_item(const KemBatch& batch, std::span<const uint32_t> order, size_t key_size, Action action) {
  const auto key = std::make_unique<Secret<Key>>();
  std::optional<uint32_t> expanded;
  for (const uint32_t index : order) {
    if (expanded != batch.items[index]) key->value.expand(element(batch.keys, batch.items[index], key_size));
    expanded = batch.items[index];
    action(index, key->value);
  }
}

bool generate(const KeyBatch& batch) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    for (size_t i = 0; i < batch.size(); ++i) {
      const ByteView seed = element(batch.seeds, i, key_seed_size);
      generate_key_pair<P>(
          seed.first(seed_size), seed.last(seed_size), element(batch.public_keys, i, P::public_key_size),
          batch.private_keys.empty() ? ByteSpan() : element(batch.private_keys, i, P::private_key_size));
    }
  });
  return true;
}

void encapsulate(const KemBatch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan ciphertexts,
                 ByteSpan secrets) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    for_each_item<EncapsulationKey<P>>(batch, order, P::public_key_size, [&](size_t i, const auto& key) {
      key.encapsulate(element(randomness, i, seed_size), element(ciphertexts, i, P::ciphertext_size),
                      element(secrets, i, seed_size));
    });
  });
}

void decapsulate(const KemBatch& batch, std::span<const uint32_t> order, ByteView ciphertexts, ByteSpan secrets) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    for_each_item<DecapsulationKey<P>>(batch, order, P::private_key_size, [&](size_t i, const auto& key) {
      key.decapsulate(element(ciphertexts, i, P::ciphertext_size), element(secrets, i, seed_size));
    });
  });
}

}  // namespace

constexpr cpu::Kernels portable_kernels = {
    .generate = generate, .encapsulate = encapsulate, .decapsulate = decapsulate};

}  // namespace pqsign::mlkem
