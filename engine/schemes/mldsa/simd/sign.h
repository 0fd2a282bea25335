// Signing (FIPS 204, Algorithm 7) across a batch. Each Keccak lane works on an attempt of its own, and takes the next
// item as soon as its own is signed. When the items run out, some idle lanes take later attempts of those left.
#pragma once

#include <memory>

#include "engine/core/scheme/key_cache.h"
#include "engine/schemes/mldsa/hints.h"
#include "engine/schemes/mldsa/simd/seeds.h"
#include "engine/schemes/mldsa/simd/sparse_product.h"

namespace pqsign::mldsa::simd {

template <class L, class P, class Product = SparseProduct<L, P>>
class Signer {
  using Vec = typename L::Vec;
  using Math = Arithmetic<L>;
  static constexpr int lanes = L::sponges;

 public:
  // See cpu::Kernels.
  static bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
    const BatchSeeds seeds(Sponges<L>::absorber(), batch, randomness);
    return Signer(batch, seeds, signatures).run(order);
  }

 private:
  // Further attempts at once would save less hashing than the arithmetic that they waste.
  static constexpr int most_attempts_at_once = 3;

  struct Matrix {
    Poly<L> rows[P::k][P::l];
  };

  struct Secrets {
    Poly<L> t0_hat[P::k];
    typename Product::Table s[P::l + P::k];  // s1, then s2
  };

  struct Key {
    Expansion expansion;
    const Matrix* a_hat = nullptr;
    Secret<Secrets> secrets;
  };

  struct Live {
    uint32_t item;
    int attempt;
    const Key* key;
  };

  static constexpr int mask_blocks = divide_up(packed_size(P::z_bits), shake256_rate);

  struct Attempts {
    Poly<L> w0[lanes][P::k];
    alignas(64) uint8_t y[lanes * P::l][mask_blocks * shake256_rate + Sponges<L>::overrun];
    Commitments<L, P> commitments;
    Challenge<L, P> challenges[lanes];
  };

  Signer(const Batch& batch, const BatchSeeds& seeds, ByteSpan signatures)
      : batch_(batch), seeds_(seeds), signatures_(signatures) {}

  bool run(std::span<const uint32_t> order) {
    for (size_t next = 0; next < order.size() || live_count_ > 0;) {
      for (; next < order.size() && live_count_ < lanes; ++next) {
        const Key* key = &expanded(batch_.items[order[next]].key);
        live_[live_count_++] = {order[next], 0, key};
      }
      assign_lanes();
      expand_masks();
      for (int lane = 0; lane < used_lanes_; ++lane) commit(lane);
      challenge();
      if (!respond()) return false;
    }
    return true;
  }

  // Items come ordered by key, so a key is either the one expanded last or a new one.
  const Key& expanded(uint32_t index) {
    if (last_key_ != nullptr && index == last_index_) return *last_key_;
    auto* unused = keys_;
    while (*unused != nullptr && in_use(unused->get())) ++unused;
    if (*unused == nullptr) *unused = std::make_unique<Key>();
    expand(**unused, batch_.private_key(index));
    last_index_ = index;
    last_key_ = unused->get();
    return *last_key_;
  }

  bool in_use(const Key* key) const {
    bool used = false;
    for (int i = 0; i < live_count_; ++i) used |= live_[i].key == key;
    return used;
  }

  // Lines 1 to 5.
  void expand(Key& key, ByteView private_key) const {
    const uint8_t* encoded = private_key.data();
    key.a_hat = &key.expansion.template of<Matrix>(batch_.key_cache, private_key.first(seed_size), [&](Matrix& out) {
      expand_a_vartime<L, P::k, P::l>(reinterpret_cast<Poly<L>*>(out.rows), P::l, encoded);
    });
    Secrets& secrets = key.secrets.value;
    Poly<L> poly;
    for (int r = 0; r < P::l + P::k; ++r) {
      Math::template bit_unpack<P::s_bits>(poly, encoded + P::s_offset + r * packed_size(P::s_bits), P::eta);
      Product::prepare(secrets.s[r], poly);
    }
    for (int r = 0; r < P::k; ++r) {
      Math::template bit_unpack<d>(poly, encoded + P::t0_offset + r * packed_size(d), 1 << (d - 1));
      Math::ntt(secrets.t0_hat[r], poly);
    }
  }

  // Lanes i, i + live_count_ and so on hold live item i's next attempts.
  void assign_lanes() {
    used_lanes_ = live_count_ * most_attempts_at_once < lanes ? live_count_ * most_attempts_at_once : lanes;
    for (int lane = 0; lane < used_lanes_; ++lane) {
      owners_[lane] = lane < live_count_ ? live_[lane] : owners_[lane - live_count_];
      if (lane >= live_count_) ++owners_[lane].attempt;
    }
  }

  // Line 11. The polynomials of all the attempts fill the sponges in turn.
  void expand_masks() {
    Sponges<L> sponges;
    for (int first = 0; first < used_lanes_ * P::l; first += lanes) {
      sponges.clear();
      for (int i = first; i < first + lanes && i < used_lanes_ * P::l; ++i) {
        const Live& owner = owners_[i / P::l];
        sponges.template start<shake256_rate, hash_size, 2>(i - first, seeds_.rho_2prime(owner.item),
                                                            owner.attempt * P::l + i % P::l);
      }
      for (int block = 0; block < mask_blocks; ++block) {
        sponges.template squeeze<shake256_rate>(attempts_.y[first] + block * shake256_rate, sizeof attempts_.y[0]);
      }
    }
  }

  PQ_INLINE Vec mask(int lane, int s, int j) const {
    return P::gamma1 - L::template unpack<P::z_bits>(attempts_.y[lane * P::l + s] + j * (P::z_bits * L::width / 8));
  }

  // Lines 12 and 13.
  void commit(int lane) {
    Poly<L> y_hat[P::l];
    for (int s = 0; s < P::l; ++s) {
      for (int j = 0; j < Poly<L>::size; ++j) y_hat[s][j] = mask(lane, s, j);
      Math::ntt(y_hat[s], y_hat[s]);
    }
    std::memcpy(attempts_.commitments.mu(lane), seeds_.mu(owners_[lane].item), hash_size);
    for (int r = 0; r < P::k; ++r) {
      Poly<L>& w = attempts_.w0[lane][r];
      Math::template dot<P::l>(w, owners_[lane].key->a_hat->rows[r], y_hat);
      Math::inverse_ntt(w);
      Math::template pack<P::w1_bits>(attempts_.commitments.w1(lane, r), [&](int j) {
        const auto split = decompose<P>(w[j]);
        w[j] = split.low;
        return split.high;
      });
    }
  }

  // Lines 15 and 16.
  void challenge() {
    attempts_.commitments.hash(used_lanes_);
    const uint8_t* c_tilde[lanes];
    for (int lane = 0; lane < used_lanes_; ++lane) {
      c_tilde[lane] = attempts_.commitments.c_tilde(lane);
      declassify(c_tilde[lane], P::c_tilde_size);  // even if rejected: it is a hash of values that are never shown
    }
    Challenge<L, P>::sample_vartime(attempts_.challenges, used_lanes_, c_tilde);
  }

  // Takes each item's attempts in order, and keeps the items that are still unsigned. False if one must be given up.
  bool respond() {
    int kept = 0;
    for (int first = 0; first < live_count_; ++first) {
      Live live = live_[first];
      int lane = first;
      for (; lane < used_lanes_ && !try_to_finish(lane, live); lane += live_count_) ++live.attempt;
      if (live.attempt >= max_attempts) return false;
      if (lane >= used_lanes_) live_[kept++] = live;
    }
    live_count_ = kept;
    return true;
  }

  // Lines 18 to 33, likeliest failure first; see mldsa::Attempt for why each outcome is public. |w0 - c s2| < gamma2 -
  // beta exactly when the standard's r0 passes.
  bool try_to_finish(int lane, const Live& live) {
    const Secrets& key = live.key->secrets.value;
    const Product c(attempts_.challenges[lane]);
    Poly<L>* low = attempts_.w0[lane];
    Poly<L> product;
    for (int r = 0; r < P::k; ++r) {
      c.times(product, key.s[P::l + r]);
      if (declassified(Math::reaches(P::gamma2 - P::beta, [&](int j) { return low[r][j] -= product[j]; })))
        return false;
    }
    Poly<L> z[P::l];
    for (int s = 0; s < P::l; ++s) {
      c.times(z[s], key.s[s]);
      if (declassified(Math::reaches(P::gamma1 - P::beta, [&](int j) { return z[s][j] += mask(lane, s, j); }))) {
        return false;
      }
    }

    Poly<L> c_hat;
    attempts_.challenges[lane].to_poly(c_hat);
    Math::ntt(c_hat, c_hat);
    HintWriter<P> h;
    for (int r = 0; r < P::k; ++r) {
      Math::small_product(product, c_hat, key.t0_hat[r]);
      if (declassified(Math::reaches(P::gamma2, [&](int j) { return product[j]; }))) return false;
      add_hints(h, low[r], product, attempts_.commitments.w1(lane, r));
      h.end_polynomial(r);
    }
    if (!h.fits()) return false;

    uint8_t* signature = &signatures_[size_t{live.item} * P::signature_size];
    std::memcpy(signature, attempts_.commitments.c_tilde(lane), P::c_tilde_size);
    for (int s = 0; s < P::l; ++s) {  // what packing writes past z, the hint then replaces
      Math::template pack<P::z_bits>(signature + P::z_offset + s * packed_size(P::z_bits),
                                     [&](int j) { return P::gamma1 - z[s][j]; });
    }
    h.copy_to(signature + P::hint_offset);
    declassify(signature, P::signature_size);  // the result
    return true;
  }

  static void add_hints(HintWriter<P>& h, const Poly<L>& low, const Poly<L>& ct0, const uint8_t* w1) {
    uint64_t ones[n / 64] = {};
    for (int j = 0; j < Poly<L>::size; ++j) {
      const Vec high = L::template unpack<P::w1_bits>(w1 + j * (P::w1_bits * L::width / 8));
      ones[j * L::width / 64] |= uint64_t{L::signs(-make_hint<P>(low[j] + ct0[j], high))} << j * L::width % 64;
    }
    declassify(ones, sizeof ones);  // with z and r0 in range, the hint follows from z, c and t, none of them secret
    for (int word = 0; word < n / 64; ++word) {
      for (uint64_t bits = ones[word]; bits != 0; bits &= bits - 1) h.add(64 * word + __builtin_ctzll(bits));
    }
  }

  const Batch& batch_;
  const BatchSeeds& seeds_;
  ByteSpan signatures_;
  const std::unique_ptr<Secret<Attempts>> storage_ = std::make_unique<Secret<Attempts>>();
  Attempts& attempts_ = storage_->value;
  std::unique_ptr<Key> keys_[lanes];
  const Key* last_key_ = nullptr;
  uint32_t last_index_ = 0;
  Live live_[lanes] = {};
  Live owners_[lanes] = {};
  int live_count_ = 0;
  int used_lanes_ = 0;
};

}  // namespace pqsign::mldsa::simd
