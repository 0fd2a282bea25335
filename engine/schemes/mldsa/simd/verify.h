// Verification (FIPS 204, Algorithm 8), with an item in every Keccak lane.
#pragma once

#include <memory>

#include "engine/core/scheme/key_cache.h"
#include "engine/schemes/mldsa/hints.h"
#include "engine/schemes/mldsa/simd/sampling.h"
#include "engine/schemes/mldsa/simd/seeds.h"

namespace pqsign::mldsa::simd {

template <class L, class P>
class Verifier {
  using Vec = typename L::Vec;
  using Math = Arithmetic<L>;
  static constexpr int lanes = L::sponges;

 public:
  // See cpu::Kernels.
  static void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
    const BatchSeeds seeds(Sponges<L>::absorber(), batch);
    const auto verifier = std::make_unique<Verifier>();
    for (size_t first = 0; first < order.size(); first += lanes) {
      const size_t count = order.size() - first < lanes ? order.size() - first : lanes;
      verifier->verify_lanes(batch, seeds, order.subspan(first, count), signatures, verdicts);
    }
  }

 private:
  // Each row of A gains the entry -t1 2^d, which line 9 multiplies by c.
  struct Key {
    Poly<L> rows[P::k][P::l + 1];
  };

  void verify_lanes(const Batch& batch, const BatchSeeds& seeds, std::span<const uint32_t> items, ByteView signatures,
                    ByteSpan verdicts) {
    const auto count = static_cast<int>(items.size());
    const uint8_t* signature[lanes] = {};
    for (int lane = 0; lane < count; ++lane) signature[lane] = &signatures[size_t{items[lane]} * P::signature_size];
    Challenge<L, P>::sample_vartime(challenges_, count, signature);

    bool in_range[lanes];
    for (int lane = 0; lane < count; ++lane) {
      const uint32_t key = batch.items[items[lane]].key;
      if (std::exchange(expanded_, key) != key) {
        const ByteView encoded = batch.public_key(key);
        key_ = &expansion_.of<Key>(batch.key_cache, encoded, [&](Key& out) { expand(out, encoded.data()); });
      }
      std::memcpy(commitments_.mu(lane), seeds.mu(items[lane]), hash_size);
      // The signatures of a large batch come from memory. In order, the one a round of lanes ahead is this lane's next.
      const size_t ahead = (size_t{items[lane]} + lanes) * P::signature_size;
      in_range[lane] =
          recover_w1(lane, signature[lane], ahead < signatures.size() ? &signatures[ahead] : signature[lane]);
    }
    commitments_.hash(count);
    for (int lane = 0; lane < count; ++lane) {
      verdicts[items[lane]] =
          in_range[lane] && std::memcmp(commitments_.c_tilde(lane), signature[lane], P::c_tilde_size) == 0;
    }
  }

  // Lines 1 and 5.
  static void expand(Key& key, const uint8_t* public_key) {
    expand_a_vartime<L, P::k, P::l>(reinterpret_cast<Poly<L>*>(key.rows), P::l + 1, public_key);
    for (int r = 0; r < P::k; ++r) {
      Poly<L>& t1 = key.rows[r][P::l];
      Math::template unpack<t1_bits>(public_key + P::t1_offset + r * packed_size(t1_bits),
                                     [&](int j, Vec v) { t1[j] = -(v << d); });
      Math::ntt(t1, t1);
    }
  }

  // Lines 2, 3, 9 and 10. False if the hint is malformed or z is too large.
  bool recover_w1(int lane, const uint8_t* signature, const uint8_t* upcoming) {
    const HintView<P> h(signature + P::hint_offset);
    if (!h.well_formed()) return false;
    Poly<L> z_and_c[P::l + 1];
    for (int s = 0; s < P::l; ++s) {
      Poly<L>& z = z_and_c[s];
      const uint8_t* packed = signature + P::z_offset + s * packed_size(P::z_bits);  // the hint covers any overrun
      const auto unpack = [&](int j) {
        return z[j] = P::gamma1 - L::template unpack<P::z_bits>(packed + j * (P::z_bits * L::width / 8));
      };
      if (Math::reaches(P::gamma1 - P::beta, unpack)) return false;
    }
    challenges_[lane].to_poly(z_and_c[P::l]);
    for (Poly<L>& poly : z_and_c) Math::ntt(poly, poly);

    for (int r = 0; r < P::k; ++r) {
      for (int at = 64 * r; at < P::signature_size; at += 64 * P::k) __builtin_prefetch(upcoming + at, 0, 2);
      Poly<L> w;
      Math::template dot<P::l + 1>(w, key_->rows[r], z_and_c);
      Math::inverse_ntt(w);
      for (int index = h.begin(r); index < h.end(r); ++index) {  // a value whose high bits are the hinted ones
        int32_t& coefficient = w.coefficients()[h.position(index)];
        coefficient = use_hint<P>(1, decompose<P>(coefficient)) * 2 * P::gamma2;
      }
      Math::template pack<P::w1_bits>(commitments_.w1(lane, r), [&](int j) { return decompose<P>(w[j]).high; });
    }
    return true;
  }

  Expansion expansion_;
  const Key* key_ = nullptr;
  Commitments<L, P> commitments_;
  Challenge<L, P> challenges_[lanes];
  uint32_t expanded_ = ~uint32_t{0};
};

}  // namespace pqsign::mldsa::simd
