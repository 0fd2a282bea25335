// ML-DSA for batches on any CPU, and the checks that need no back end.
#include <memory>
#include <optional>

#include "engine/core/scheme/kernels.h"
#include "engine/schemes/mldsa/reference.h"
#include "engine/schemes/mldsa/row.h"

namespace pqsign::mldsa {
namespace {

// Calls `action(index, key, mu)` for each item, with its key expanded.
template <class Key, class Action>
void for_each_item(const Batch& batch, std::span<const uint32_t> order, ByteView keys, size_t key_size, Action action) {
  const auto key = std::make_unique<Secret<Key>>();
  std::optional<uint32_t> expanded;
  for (const uint32_t index : order) {
    const Item& item = batch.items[index];
    if (expanded != item.key) key->value.expand(element(keys, item.key, key_size));
    expanded = item.key;
    if (item.form == MessageForm::Hashed) {
      action(index, key->value, batch.message(item));
    } else {
      action(index, key->value, hash<hash_size>(key->value.tr(), batch.message(item)));
    }
  }
}

bool generate(const KeyBatch& batch) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    std::array<uint8_t, P::private_key_size> unwanted;
    for (size_t i = 0; i < batch.size(); ++i) {
      generate_key_pair<P>(element(batch.seeds, i, seed_size),
                           batch.private_keys.empty() ? unwanted : element(batch.private_keys, i, P::private_key_size),
                           element(batch.public_keys, i, P::public_key_size));
    }
  });
  return true;
}

bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
  bool signed_all = true;
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    for_each_item<SigningKey<P>>(
        batch, order, batch.private_keys, P::private_key_size, [&](size_t i, const SigningKey<P>& key, ByteView mu) {
          signed_all &= key.sign(mu, element(randomness, i, rnd_size), element(signatures, i, P::signature_size));
        });
  });
  return signed_all;
}

void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    for_each_item<VerifyingKey<P>>(batch, order, batch.public_keys, P::public_key_size,
                                   [&](size_t i, const VerifyingKey<P>& key, ByteView mu) {
                                     verdicts[i] = key.verify(mu, element(signatures, i, P::signature_size));
                                   });
  });
}

}  // namespace

constexpr cpu::Kernels portable_kernels = {.generate = generate, .sign = sign, .verify = verify};

bool could_verify(const Algorithm& algorithm, ByteView signature) {
  return with_parameters(algorithm.set, [&]<class P>(P) {
    for (int s = 0; s < P::l; ++s) {
      if (reaches(decode_z<P>(signature, s), P::gamma1 - P::beta)) return false;
    }
    return HintView<P>(&signature[P::hint_offset]).well_formed();
  });
}

bool derive_public_key(const Algorithm& algorithm, ByteView private_key, ByteSpan public_key) {
  return with_parameters(algorithm.set, [&]<class P>(P) {
    bool out_of_range = false;
    for (int r = 0; r < P::l + P::k; ++r) out_of_range |= reaches(decode_s<P>(private_key, r), P::eta + 1);
    SecretBytes completed(private_key.begin(), private_key.end());
    complete_key_pair<P>(completed, public_key);
    return !declassified(out_of_range) && equal_secrets(completed, private_key);  // whether a key is valid is no secret
  });
}

}  // namespace pqsign::mldsa
