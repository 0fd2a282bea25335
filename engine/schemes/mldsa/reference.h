// ML-DSA's internal algorithms (FIPS 204, section 6), one item at a time, in the standard's names and order. This is
// the oracle for every other back end. Secrets are left on the stack: callers hold a StackWiper.
#pragma once

#include <algorithm>

#include "engine/core/hashes/keccak/sponge.h"
#include "engine/schemes/mldsa/hints.h"
#include "engine/schemes/mldsa/sampling.h"

namespace pqsign::mldsa {

// tr, mu or a seed of their size.
using Hash = std::array<uint8_t, hash_size>;

// H(parts..., N).
template <size_t N, class... Parts>
std::array<uint8_t, N> hash(const Parts&... parts) {
  keccak::Sponge sponge = keccak::shake256();
  (sponge.absorb(parts), ...);
  return sponge.squeeze<N>();
}

template <class P>
using Matrix = std::array<std::array<NttPoly, P::l>, P::k>;

// Algorithm 32.
template <class P>
void expand_a_vartime(ByteView rho, Matrix<P>& a_hat) {
  for (int r = 0; r < P::k; ++r) {
    for (int s = 0; s < P::l; ++s) a_hat[r][s] = expand_a_vartime(rho, r, s);
  }
}

// Polynomial r of s1 followed by s2.
template <class P>
Poly decode_s(ByteView private_key, int r) {
  return bit_unpack(&private_key[P::s_offset + r * packed_size(P::s_bits)], P::s_bits, P::eta);
}

// Polynomial s of a signature's z.
template <class P>
Poly decode_z(ByteView signature, int s) {
  return bit_unpack(&signature[P::z_offset + s * packed_size(P::z_bits)], P::z_bits, P::gamma1);
}

// Algorithm 6, lines 3 and 5 to 10: from a private key's rho, s1 and s2, the public key and the key's own tr and t0.
template <class P>
void complete_key_pair(ByteSpan private_key, ByteSpan public_key) {
  const ByteView rho = private_key.first(seed_size);
  declassify(rho.data(), rho.size());  // part of the public key
  std::ranges::copy(rho, public_key.begin());

  std::array<NttPoly, P::l> s1_hat;
  for (int s = 0; s < P::l; ++s) s1_hat[s] = ntt(decode_s<P>(private_key, s));
  for (int r = 0; r < P::k; ++r) {
    std::array<NttPoly, P::l> row;
    for (int s = 0; s < P::l; ++s) row[s] = expand_a_vartime(rho, r, s);
    const Poly product = inverse_ntt(dot(row, s1_hat));
    const Poly s2 = decode_s<P>(private_key, P::l + r);
    Poly t1;
    Poly t0;
    for (int j = 0; j < n; ++j) {
      const auto t = power2round(canonical(product[j] + s2[j]));
      t1[j] = t.high;
      t0[j] = t.low;
    }
    simple_bit_pack(t1, t1_bits, &public_key[P::t1_offset + r * packed_size(t1_bits)]);
    bit_pack(t0, d, 1 << (d - 1), &private_key[P::t0_offset + r * packed_size(d)]);
  }
  declassify(public_key.data(), public_key.size());  // the result
  std::ranges::copy(hash<hash_size>(public_key), &private_key[P::tr_offset]);
}

// Algorithm 6.
template <class P>
void generate_key_pair(ByteView xi, ByteSpan private_key, ByteSpan public_key) {
  const auto expanded = hash<2 * seed_size + hash_size>(xi, std::array<uint8_t, 2>{P::k, P::l});
  const ByteView rho = ByteView(expanded).first(seed_size);
  const ByteView rho_prime = ByteView(expanded).subspan(seed_size, hash_size);
  const ByteView key = ByteView(expanded).last(seed_size);
  std::ranges::copy(rho, private_key.begin());
  std::ranges::copy(key, &private_key[P::key_offset]);
  for (int r = 0; r < P::l + P::k; ++r) {
    bit_pack(expand_s<P>(rho_prime, r), P::s_bits, P::eta, &private_key[P::s_offset + r * packed_size(P::s_bits)]);
  }
  complete_key_pair<P>(private_key, public_key);
}

// How one pass through the loop of Algorithm 7 ends: with a signature, or with the first check that rejected it.
//
// The signer branches on this, so it shows in the time taken, as it does in the designers' code. That is safe. The
// bounds on z and r0 are chosen so that the chance of passing them is the same whatever s1 and s2 are. The other two
// checks depend on t0, which is left out of the public key only to shorten it: the scheme's proof treats it as public.
enum class Attempt {
  Accepted,
  LargeR0,    // line 23: the low bits of w - c s2 are so near a boundary that the signature would tell of s2
  LargeZ,     // line 23: z = y + c s1 is so near the edge of y's range that it would tell of s1
  LargeCt0,   // line 28: c t0 moves w further than a hint can make up for
  ManyHints,  // line 28: the hint has more ones than a signature has room for
};

template <class P>
class SigningKey {
 public:
  // Algorithm 7, lines 1 to 5.
  void expand(ByteView private_key) {
    std::copy_n(&private_key[P::key_offset], seed_size, key_.begin());
    std::copy_n(&private_key[P::tr_offset], hash_size, tr_.begin());
    for (int s = 0; s < P::l; ++s) s1_hat_[s] = ntt(decode_s<P>(private_key, s));
    for (int r = 0; r < P::k; ++r) {
      s2_hat_[r] = ntt(decode_s<P>(private_key, P::l + r));
      t0_hat_[r] = ntt(bit_unpack(&private_key[P::t0_offset + r * packed_size(d)], d, 1 << (d - 1)));
    }
    expand_a_vartime<P>(private_key.first(seed_size), a_hat_);
  }

  const Hash& tr() const { return tr_; }

  // Line 7.
  Hash mask_seed(ByteView mu, ByteView rnd) const { return hash<hash_size>(key_, rnd, mu); }

  // Lines 7 to 34. False if no attempt was accepted, which no valid key brings about.
  bool sign(ByteView mu, ByteView rnd, ByteSpan signature) const {
    const Hash rho_2prime = mask_seed(mu, rnd);
    for (int kappa = 0; kappa < max_attempts * P::l; kappa += P::l) {
      if (attempt(mu, rho_2prime, kappa, signature) == Attempt::Accepted) return true;
    }
    return false;
  }

  // Lines 11 to 33. Only an accepted attempt writes to `signature`.
  Attempt attempt(ByteView mu, const Hash& rho_2prime, int kappa, ByteSpan signature) const {
    // Commit to a mask y, by the high bits of w = A y.
    std::array<Poly, P::l> y;
    std::array<NttPoly, P::l> y_hat;
    for (int s = 0; s < P::l; ++s) {
      y[s] = expand_mask<P>(rho_2prime, kappa + s);
      y_hat[s] = ntt(y[s]);
    }

    std::array<Poly, P::k> w;
    std::array<uint8_t, P::w1_size> w1_encoded;
    for (int r = 0; r < P::k; ++r) {
      w[r] = inverse_ntt(dot(a_hat_[r], y_hat));
      Poly w1;
      for (int j = 0; j < n; ++j) w1[j] = decompose<P>(w[r][j]).high;
      simple_bit_pack(w1, P::w1_bits, &w1_encoded[r * packed_size(P::w1_bits)]);
    }

    // The challenge c. It may be public even if the attempt is rejected: it is then a hash of values never shown.
    const auto c_tilde = declassified(hash<P::c_tilde_size>(mu, w1_encoded));
    const NttPoly c_hat = ntt(sample_in_ball_vartime<P>(c_tilde));

    for (int r = 0; r < P::k; ++r) {  // w becomes w - c s2
      const Poly cs2 = small_product(c_hat, s2_hat_[r]);
      Poly r0;
      for (int j = 0; j < n; ++j) {
        w[r][j] = canonical(w[r][j] - cs2[j]);
        r0[j] = decompose<P>(w[r][j]).low;
      }
      if (declassified(reaches(r0, P::gamma2 - P::beta))) return Attempt::LargeR0;  // see Attempt
    }

    // The response.
    std::array<Poly, P::l> z;
    for (int s = 0; s < P::l; ++s) {
      const Poly cs1 = small_product(c_hat, s1_hat_[s]);
      for (int j = 0; j < n; ++j) z[s][j] = y[s][j] + cs1[j];
      if (declassified(reaches(z[s], P::gamma1 - P::beta))) return Attempt::LargeZ;  // see Attempt
    }

    // The hint marks where a verifier, who lacks t0, would get other high bits of w.
    HintWriter<P> h;
    for (int r = 0; r < P::k; ++r) {
      const Poly ct0 = small_product(c_hat, t0_hat_[r]);
      if (declassified(reaches(ct0, P::gamma2))) return Attempt::LargeCt0;  // see Attempt
      for (int j = 0; j < n; ++j) {
        // Algorithm 39. With z and r0 in range, the hint follows from z, c and t, none of which is secret.
        const int32_t moved = decompose<P>(canonical(w[r][j] + ct0[j])).high;
        if (declassified(moved != decompose<P>(w[r][j]).high)) h.add(j);
      }
      h.end_polynomial(r);
    }
    if (!h.fits()) return Attempt::ManyHints;

    std::ranges::copy(c_tilde, signature.begin());
    for (int s = 0; s < P::l; ++s) {
      bit_pack(z[s], P::z_bits, P::gamma1, &signature[P::z_offset + s * packed_size(P::z_bits)]);
    }
    h.copy_to(&signature[P::hint_offset]);
    declassify(signature.data(), signature.size());  // the result
    return Attempt::Accepted;
  }

 private:
  Matrix<P> a_hat_;
  std::array<NttPoly, P::l> s1_hat_;
  std::array<NttPoly, P::k> s2_hat_;
  std::array<NttPoly, P::k> t0_hat_;
  std::array<uint8_t, seed_size> key_;
  Hash tr_;
};

template <class P>
class VerifyingKey {
 public:
  // Algorithm 8, lines 1, 5 and 6. Each row of A gains the entry -t1 2^d, which line 9 multiplies by c.
  void expand(ByteView public_key) {
    tr_ = hash<hash_size>(public_key);
    for (int r = 0; r < P::k; ++r) {
      for (int s = 0; s < P::l; ++s) rows_[r][s] = expand_a_vartime(public_key.first(seed_size), r, s);
      Poly t1 = simple_bit_unpack(&public_key[P::t1_offset + r * packed_size(t1_bits)], t1_bits);
      for (int32_t& coefficient : t1) coefficient *= -(1 << d);
      rows_[r][P::l] = ntt(t1);
    }
  }

  const Hash& tr() const { return tr_; }

  // Lines 2 to 4 and 8 to 13.
  bool verify(ByteView mu, ByteView signature) const {
    const ByteView c_tilde = signature.first(P::c_tilde_size);
    const HintView<P> h(&signature[P::hint_offset]);
    if (!h.well_formed()) return false;

    std::array<NttPoly, P::l + 1> z_and_c;
    for (int s = 0; s < P::l; ++s) {
      const Poly z = decode_z<P>(signature, s);
      if (reaches(z, P::gamma1 - P::beta)) return false;
      z_and_c[s] = ntt(z);
    }
    z_and_c[P::l] = ntt(sample_in_ball_vartime<P>(c_tilde));

    std::array<uint8_t, P::w1_size> w1_encoded;
    for (int r = 0; r < P::k; ++r) {
      const Poly w_approx = inverse_ntt(dot(rows_[r], z_and_c));
      std::array<bool, n> hint{};
      for (int index = h.begin(r); index < h.end(r); ++index) hint[h.position(index)] = true;
      Poly w1;
      for (int j = 0; j < n; ++j) w1[j] = use_hint<P>(hint[j], decompose<P>(w_approx[j]));
      simple_bit_pack(w1, P::w1_bits, &w1_encoded[r * packed_size(P::w1_bits)]);
    }
    return std::ranges::equal(c_tilde, hash<P::c_tilde_size>(mu, w1_encoded));
  }

 private:
  std::array<std::array<NttPoly, P::l + 1>, P::k> rows_;
  Hash tr_;
};

}  // namespace pqsign::mldsa
