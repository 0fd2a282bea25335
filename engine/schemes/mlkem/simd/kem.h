// ML-KEM over a lane type. Items go in groups, one for each Keccak lane: a group is hashed together, and then each
// item's arithmetic is done in turn. Every function emitted here names the lane type; see
// engine/device/cpu/lane_kernels.h.
#pragma once

#include <memory>

#include "engine/core/base/secret.h"
#include "engine/core/scheme/kernels.h"
#include "engine/schemes/mlkem/simd/hashing.h"

namespace pqsign::mlkem::simd {

// Calls `action(workspace, first, count)` for each group. The workspace starts out zeroed, and is wiped.
template <class L, class Workspace, class Action>
void in_groups(size_t total, Action action) {
  const auto workspace = std::make_unique<Secret<Workspace>>();
  for (size_t first = 0; first < total; first += L::sponges) {
    action(workspace->value, first, static_cast<int>(total - first < L::sponges ? total - first : L::sponges));
  }
}

// FIPS 203, Algorithms 13 and 16.
template <class L, class P>
class KeyGenerator {
  using Math = Arithmetic<L>;

 public:
  // `private_keys` may be null.
  void generate(int count, const uint8_t* seeds, uint8_t* public_keys, uint8_t* private_keys) {
    for (int lane = 0; lane < count; ++lane) {
      std::memcpy(d_.of[lane], seeds + lane * key_seed_size, seed_size);
      d_.of[lane][seed_size] = P::k;
    }
    hash_g<L, seed_size + 1>(d_, rho_sigma_);
    for (int lane = 0; lane < count; ++lane) {
      declassify(rho_sigma_.of[lane], seed_size);  // rho is part of the public key
      sampler_.add(matrices_[lane], rho_sigma_.of[lane], false);
    }
    sampler_.finish();
    noise_.template sample<P::eta1>(rho_sigma_, 0, 2 * P::k);
    for (int lane = 0; lane < count; ++lane) {
      complete(lane, public_keys + lane * P::public_key_size,
               private_keys == nullptr ? nullptr : private_keys + lane * P::private_key_size);
    }
    if (private_keys == nullptr) return;

    key_hash_.hash(hashes_);
    for (int lane = 0; lane < count; ++lane) {
      uint8_t* dk = private_keys + lane * P::private_key_size;
      std::memcpy(dk + P::hash_offset, hashes_.of[lane], seed_size);
      std::memcpy(dk + P::z_offset, seeds + lane * key_seed_size + seed_size, seed_size);
    }
  }

 private:
  void transformed_noise(typename Math::Poly& f, int lane, int counter) const {
    for (int i = 0; i < Math::vectors; ++i) f.at[i] = Math::template noise<P::eta1>(noise_.of(lane, counter), i);
    Math::ntt(f);
  }

  // What encoding writes past t and s is overwritten by what follows them in the keys.
  void complete(int lane, uint8_t* ek, uint8_t* dk) {
    typename Math::Multiplier s_hat[P::k];
    typename Math::Poly f;
    for (int row = 0; row < P::k; ++row) {
      transformed_noise(f, lane, row);
      Math::prepare(s_hat[row], f);
      if (dk == nullptr) continue;
      for (int i = 0; i < Math::vectors; ++i) {
        Math::template encode<12>(Math::canonical(f.at[i]), dk + row * packed_size(12), i);
      }
    }
    for (int row = 0; row < P::k; ++row) {
      typename Math::Poly product;
      Math::template dot<P::k>(product, matrices_[lane][row], s_hat);
      transformed_noise(f, lane, P::k + row);
      for (int i = 0; i < Math::vectors; ++i) {
        Math::template encode<12>(Math::canonical(Math::times_r(product.at[i]) + f.at[i]), ek + row * packed_size(12),
                                  i);
      }
    }
    std::memcpy(ek + P::rho_offset, rho_sigma_.of[lane], seed_size);
    if (dk == nullptr) return;
    std::memcpy(dk + P::ek_offset, ek, P::public_key_size);
    std::memcpy(key_hash_.input(lane), ek, P::public_key_size);
  }

  LaneSeeds<L> d_, rho_sigma_, hashes_;
  MatrixSampler<L> sampler_;
  typename Math::Entry matrices_[L::sponges][P::k][P::k];
  NoiseBytes<L, 2 * P::k> noise_;
  LongHash<L, P::public_key_size, keccak::sha3_suffix> key_hash_;
};

// Algorithms 14, 15, 17 and 18. One object serves one batch, whose items come with equal keys adjacent.
template <class L, class P>
class Exchanger {
  using Math = Arithmetic<L>;
  using Poly = typename Math::Poly;
  using Entry = typename Math::Entry;
  static constexpr int lanes = L::sponges;

 public:
  void encapsulate(const KemBatch& batch, const uint32_t* items, int count, const uint8_t* randomness,
                   uint8_t* ciphertexts, uint8_t* secrets) {
    const bool any_new = expand_keys(batch, items, count, P::public_key_size, 0, [&](int lane, const uint8_t* ek) {
      std::memcpy(key_hash_.input(slots_[lane]), ek, P::public_key_size);
    });
    if (any_new) key_hash_.hash(hashes_);
    for (int lane = 0; lane < count; ++lane) {
      std::memcpy(m_h_.of[lane], randomness + size_t{items[lane]} * seed_size, seed_size);
      std::memcpy(m_h_.of[lane] + seed_size, hashes_.of[slots_[lane]], seed_size);
    }
    derive_noise();
    for (int lane = 0; lane < count; ++lane) {
      encrypt(lane);
      std::memcpy(ciphertexts + size_t{items[lane]} * P::ciphertext_size, ciphertext_, P::ciphertext_size);
      std::memcpy(secrets + size_t{items[lane]} * seed_size, k_r_.of[lane], seed_size);
    }
  }

  void decapsulate(const KemBatch& batch, const uint32_t* items, int count, const uint8_t* ciphertexts,
                   uint8_t* secrets) {
    expand_keys(batch, items, count, P::private_key_size, P::ek_offset,
                [&](int lane, const uint8_t* dk) { decode_vector(keys_[slots_[lane]].s_hat, dk); });
    const auto given = [&](int lane) { return rejection_hash_.input(lane) + seed_size; };
    for (int lane = 0; lane < count; ++lane) {
      const uint8_t* dk = batch.keys.data() + size_t{batch.items[items[lane]]} * P::private_key_size;
      std::memcpy(rejection_hash_.input(lane), dk + P::z_offset, seed_size);
      std::memcpy(given(lane), ciphertexts + size_t{items[lane]} * P::ciphertext_size, P::ciphertext_size);
      decrypt(lane, given(lane));
      std::memcpy(m_h_.of[lane] + seed_size, dk + P::hash_offset, seed_size);
    }
    rejection_hash_.hash(hashes_);
    derive_noise();
    for (int lane = 0; lane < count; ++lane) {
      encrypt(lane);
      reject_if_different<P>(given(lane), ciphertext_, hashes_.of[lane], k_r_.of[lane]);
      std::memcpy(secrets + size_t{items[lane]} * seed_size, k_r_.of[lane], seed_size);
    }
  }

 private:
  struct Key {
    Entry a_transposed[P::k][P::k];
    Entry t_hat[P::k];
    Entry s_hat[P::k];
  };

  static void decode_vector(Entry* v, const uint8_t* packed) {
    for (int row = 0; row < P::k; ++row) {
      for (int i = 0; i < Math::vectors; ++i)
        v[row].at[i] = Math::template decode<12>(packed + row * packed_size(12), i);
    }
  }

  // Gives each lane the slot of its key, and calls `also(lane, encoded)` for each key that is new. False if none is.
  // A group has no more keys than there are slots, so a new key never takes a slot that is in use.
  template <class Also>
  bool expand_keys(const KemBatch& batch, const uint32_t* items, int count, size_t key_size, size_t ek_offset,
                   Also also) {
    const uint32_t before = expanded_;
    for (int lane = 0; lane < count; ++lane) {
      const uint8_t* encoded = batch.keys.data() + batch.items[items[lane]] * key_size;
      const bool is_new = std::exchange(newest_, encoded) != encoded;
      expanded_ += is_new ? 1 : 0;
      slots_[lane] = expanded_ % lanes;
      if (!is_new) continue;
      sampler_.add(keys_[slots_[lane]].a_transposed, encoded + ek_offset + P::rho_offset, true);
      decode_vector(keys_[slots_[lane]].t_hat, encoded + ek_offset);
      also(lane, encoded);
    }
    sampler_.finish();
    return expanded_ != before;
  }

  void derive_noise() {
    hash_g<L, 2 * seed_size>(m_h_, k_r_);
    noise_.template sample<P::eta1>(k_r_, 0, P::k);
    noise_.template sample<P::eta2>(k_r_, P::k, 2 * P::k + 1);
  }

  void encrypt(int lane) {
    const Key& key = keys_[slots_[lane]];
    typename Math::Multiplier y_hat[P::k];
    Poly f;
    for (int row = 0; row < P::k; ++row) {
      for (int i = 0; i < Math::vectors; ++i) f.at[i] = Math::template noise<P::eta1>(noise_.of(lane, row), i);
      Math::ntt(f);
      Math::prepare(y_hat[row], f);
    }
    const auto with_noise = [&](int row, int i) {
      return f.at[i] + Math::template noise<P::eta2>(noise_.of(lane, P::k + row), i);
    };
    for (int row = 0; row < P::k; ++row) {
      Math::template dot<P::k>(f, key.a_transposed[row], y_hat);
      Math::inverse_ntt(f);
      for (int i = 0; i < Math::vectors; ++i) {
        put<P::du>(with_noise(row, i), ciphertext_ + row * packed_size(P::du), i);
      }
    }
    Math::template dot<P::k>(f, key.t_hat, y_hat);
    Math::inverse_ntt(f);
    for (int i = 0; i < Math::vectors; ++i) {
      put<P::dv>(with_noise(P::k, i) + get<1>(m_h_.of[lane], i), ciphertext_ + P::v_offset, i);
    }
  }

  void decrypt(int lane, const uint8_t* c) {
    typename Math::Multiplier u_hat[P::k];
    Poly f;
    for (int row = 0; row < P::k; ++row) {
      for (int i = 0; i < Math::vectors; ++i) f.at[i] = get<P::du>(c + row * packed_size(P::du), i);
      Math::ntt(f);
      Math::prepare(u_hat[row], f);
    }
    Math::template dot<P::k>(f, keys_[slots_[lane]].s_hat, u_hat);
    Math::inverse_ntt(f);
    for (int i = 0; i < Math::vectors; ++i) put<1>(get<P::dv>(c + P::v_offset, i) - f.at[i], m_h_.of[lane], i);
  }

  template <int D>
  PQ_INLINE static void put(typename Math::Vec a, uint8_t* packed, int i) {
    Math::template encode<D>(Math::template compress<D>(Math::canonical(a)), packed, i);
  }

  template <int D>
  PQ_INLINE static typename Math::Vec get(const uint8_t* packed, int i) {
    return Math::template decompress<D>(Math::template decode<D>(packed, i));
  }

  Key keys_[lanes];
  uint32_t slots_[lanes];
  const uint8_t* newest_;  // the encoded key that was expanded last
  uint32_t expanded_;
  MatrixSampler<L> sampler_;
  LongHash<L, P::public_key_size, keccak::sha3_suffix> key_hash_;                     // by slot
  LongHash<L, seed_size + P::ciphertext_size, keccak::shake_suffix> rejection_hash_;  // by lane
  LaneSeeds<L> hashes_;                                                               // from one of those two
  LaneSeeds<L> m_h_, k_r_;
  NoiseBytes<L, 2 * P::k + 1> noise_;
  uint8_t ciphertext_[P::ciphertext_size + Math::overrun];
};

template <class L>
bool generate(const KeyBatch& batch) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    in_groups<L, KeyGenerator<L, P>>(batch.size(), [&](auto& generator, size_t first, int count) {
      generator.generate(count, &batch.seeds[first * key_seed_size], &batch.public_keys[first * P::public_key_size],
                         batch.private_keys.empty() ? nullptr : &batch.private_keys[first * P::private_key_size]);
    });
  });
  return true;
}

template <class L>
void encapsulate(const KemBatch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan ciphertexts,
                 ByteSpan secrets) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    in_groups<L, Exchanger<L, P>>(order.size(), [&](auto& exchanger, size_t first, int count) {
      exchanger.encapsulate(batch, &order[first], count, randomness.data(), ciphertexts.data(), secrets.data());
    });
  });
}

template <class L>
void decapsulate(const KemBatch& batch, std::span<const uint32_t> order, ByteView ciphertexts, ByteSpan secrets) {
  with_parameters(batch.algorithm.set, [&]<class P>(P) {
    in_groups<L, Exchanger<L, P>>(order.size(), [&](auto& exchanger, size_t first, int count) {
      exchanger.decapsulate(batch, &order[first], count, ciphertexts.data(), secrets.data());
    });
  });
}

template <class L>
constexpr cpu::Kernels kernels() {
  return {.generate = generate<L>, .encapsulate = encapsulate<L>, .decapsulate = decapsulate<L>};
}

}  // namespace pqsign::mlkem::simd
