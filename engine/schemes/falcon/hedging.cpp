#include "engine/schemes/falcon/hedging.h"

#include "engine/schemes/falcon/message.h"

namespace pqsign::falcon {
namespace {

constexpr size_t key_hash_size = 32;

constexpr std::array<uint8_t, 1> key_label{0};
constexpr std::array<uint8_t, 1> whole_label{1};
constexpr std::array<uint8_t, 1> salt_label{2};
constexpr std::array<uint8_t, 1> sampler_label{3};

// The start of a private key: over a hundred coefficients of f, with more than 512 bits of entropy. Hashing the whole
// key would take ten blocks or more, and slow a GPU that is given a key for each item.
ByteView secret_of(ByteView private_key) { return private_key.first(128); }

// The salt and the first 56 bytes of SHAKE256(salt, message), which let the sampler's hash fit one block.
constexpr size_t telling_part_of_hashed = salt_size + 56;

// K for each of the batch's keys.
SecretBytes hash_keys(const keccak::Absorber& absorber, const Batch& batch) {
  const size_t count = batch.private_key_count();
  SecretBytes hashes(count * key_hash_size);
  keccak::hash_in_lanes(
      absorber, count,
      [&](size_t key) {
        return std::array<ByteView, 2>{key_label, secret_of(batch.private_key(key))};
      },
      [&](size_t key, ByteView state) { std::ranges::copy(state.first(key_hash_size), &hashes[key * key_hash_size]); });
  return hashes;
}

// Not inlined, so that its sponges lie where the caller's StackWiper reaches.
__attribute__((noinline)) void derive_salt(ByteView private_key, ByteView fresh, ByteSpan salt) {
  const auto key_hash = keccak::shake256().absorb(key_label).absorb(secret_of(private_key)).squeeze<key_hash_size>();
  keccak::shake256().absorb(salt_label).absorb(key_hash).absorb(fresh).squeeze(salt);
}

}  // namespace

void hedge(const keccak::Absorber& absorber, const Batch& batch, bool /*deterministic*/, ByteSpan randomness) {
  const SecretBytes key_hashes = hash_keys(absorber, batch);
  const auto input_of = [&](size_t i) -> std::array<ByteView, 4> {
    const Item& item = batch.items[i];
    const ByteView key_hash = element(ByteView(key_hashes), item.key, key_hash_size);
    const ByteView message = batch.message(item);
    if (item.form == MessageForm::Hashed) return {sampler_label, key_hash, message.first(telling_part_of_hashed)};
    return {whole_label, key_hash, element(randomness, i, randomness_size).first(salt_size), message};
  };
  // A hashed message brings its own salt, and the kernels pass over the one that it gets here.
  keccak::hash_in_lanes(absorber, batch.items.size(), input_of, [&](size_t i, ByteView state) {
    std::ranges::copy(state.first(randomness_size), &randomness[i * randomness_size]);
  });
}

void hedge_salt(const Key& key, ByteView randomness, ByteSpan value) {
  const StackWiper wiper(StackWiper::one_sponge);
  derive_salt(key.private_key, randomness.first(salt_size), value.first(salt_size));
}

}  // namespace pqsign::falcon
