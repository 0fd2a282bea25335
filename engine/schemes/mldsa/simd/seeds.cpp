#include "engine/schemes/mldsa/simd/seeds.h"

#include <algorithm>

#include "engine/core/scheme/key_cache.h"

namespace pqsign::mldsa::simd {
namespace {

// K and tr lie at the same place in every set's private key.
constexpr size_t key_offset = MlDsa44::key_offset;
constexpr size_t tr_offset = MlDsa44::tr_offset;

struct PublicKeyHash {
  uint8_t bytes[hash_size];
};

}  // namespace

void hash_public_keys(const keccak::Absorber& absorber, size_t count, ByteView public_keys, size_t key_size,
                      uint8_t* out, size_t stride) {
  keccak::hash_in_lanes(
      absorber, count, [&](size_t i) { return std::array{element(public_keys, i, key_size)}; },
      [&](size_t i, ByteView state) { std::copy_n(state.begin(), hash_size, out + i * stride); });
}

BatchSeeds::BatchSeeds(const keccak::Absorber& absorber, const Batch& batch) {
  const size_t keys = batch.public_key_count();
  const size_t key_size = batch.algorithm.public_key_size;
  Bytes tr(keys * hash_size);
  if (batch.key_cache == nullptr || keys > KeyCache::most_keys_of_a_batch) {
    hash_public_keys(absorber, keys, batch.public_keys, key_size, tr.data(), hash_size);
  } else {
    Expansion expansion;
    for (size_t i = 0; i < keys; ++i) {
      const ByteView key = batch.public_key(i);
      const auto hash = [&](PublicKeyHash& out) { hash_public_keys(absorber, 1, key, key_size, out.bytes, hash_size); };
      std::ranges::copy(expansion.of<PublicKeyHash>(batch.key_cache, key, hash).bytes, &tr[i * hash_size]);
    }
  }
  hash_messages(absorber, batch, tr, hash_size);
}

BatchSeeds::BatchSeeds(const keccak::Absorber& absorber, const Batch& batch, ByteView randomness)
    : rho_2prime_(batch.items.size() * hash_size) {
  hash_messages(absorber, batch, batch.private_keys.subspan(tr_offset), batch.algorithm.private_key_size);
  keccak::hash_in_lanes(
      absorber, batch.items.size(),
      [&](size_t i) {
        return std::array{batch.private_key(batch.items[i].key).subspan(key_offset, seed_size),
                          element(randomness, i, rnd_size), ByteView(mu(i), hash_size)};
      },
      [&](size_t i, ByteView state) { std::copy_n(state.begin(), hash_size, &rho_2prime_[i * hash_size]); });
}

BatchSeeds::~BatchSeeds() = default;

const uint8_t* BatchSeeds::mu(size_t item) const { return &mu_[item * hash_size]; }
const uint8_t* BatchSeeds::rho_2prime(size_t item) const { return &rho_2prime_[item * hash_size]; }

void BatchSeeds::hash_messages(const keccak::Absorber& absorber, const Batch& batch, ByteView tr, size_t tr_stride) {
  mu_.resize(batch.items.size() * hash_size);
  std::vector<uint32_t> whole;
  whole.reserve(batch.items.size());
  for (uint32_t i = 0; i < batch.items.size(); ++i) {
    if (batch.items[i].form == MessageForm::Whole) {
      whole.push_back(i);
    } else {
      std::copy_n(batch.message(batch.items[i]).begin(), hash_size, &mu_[size_t{i} * hash_size]);
    }
  }
  keccak::hash_in_lanes(
      absorber, whole.size(),
      [&](size_t i) {
        const Item& item = batch.items[whole[i]];
        return std::array{tr.subspan(item.key * tr_stride, hash_size), batch.message(item)};
      },
      [&](size_t i, ByteView state) { std::copy_n(state.begin(), hash_size, &mu_[size_t{whole[i]} * hash_size]); });
}

}  // namespace pqsign::mldsa::simd
