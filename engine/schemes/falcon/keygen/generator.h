// One key pair from one seed (Algorithms 4 and 5), by one team.
#pragma once

#include "engine/schemes/falcon/encoding.h"
#include "engine/schemes/falcon/keygen/solver.h"

namespace pqsign::falcon::keygen {

template <class Team, class P>
class Generator {
 public:
  PQ_DEVICE Generator(NearMemory<P>& near, FarMemory<P>& far) : near_(near), far_(far) {}

  // `private_key` may be null. False if none of so many candidates gives a key.
  PQ_DEVICE bool generate(const uint8_t* seed, uint32_t candidates, uint8_t* public_key, uint8_t* private_key) {
    for (uint32_t attempt = 0; !draw(seed, attempt) || !Solver<Team, P>(near_, far_).solve();) {
      if (++attempt == candidates) return false;
    }
    write_public_key(public_key);
    if (private_key != nullptr) write_private_key(private_key);
    return true;
  }

  // Draws a candidate, and says whether it is fit for the solver. Each verdict may be public: the candidate that is
  // kept passes every test, and the others come from other outputs of SHAKE256, so they say nothing about it.
  PQ_DEVICE bool draw(const uint8_t* seed, uint32_t attempt) {
    Sampler<Team, P>::draw(near_.scratch, seed, attempt, far_.candidate);
    return Team::declassified(is_short()) && Team::declassified(is_short_when_orthogonalised()) &&
           Team::declassified(invert_f());
  }

 private:
  using Mod = Field<OneShort>;

  // Whether (g, -f) is within the bound, and can be encoded.
  PQ_DEVICE bool is_short() {
    const auto weight = [](int32_t c) { return c * c + (exceeds(c, largest_coefficient<P>) << 15); };
    static_assert(1 << 15 > basis_bound);
    const Candidate<P>& candidate = far_.candidate;
    return sum<Team, P::n>(near_.scratch, [&](int i) { return weight(candidate.f[i]) + weight(candidate.g[i]); }) <
           basis_bound;
  }

  // Line 9: the norm of q (f*, g*) / (f f* + g g*), by Parseval's identity.
  PQ_DEVICE bool is_short_when_orthogonalised() {
    Fft<Team, P>::forward(near_.f, [&](int i) -> double { return far_.candidate.f[i]; });
    Fft<Team, P>::forward(near_.g, [&](int i) -> double { return far_.candidate.g[i]; });
    constexpr int size = Spectrum<P>::size;
    const auto term = [&](int j) { return reciprocal(near_.f[j].norm() + near_.g[j].norm()); };
    return sum<Team, size>(near_.scratch, term) * (double{q} * q / size) < basis_bound;
  }

  // Line 7: whether f is invertible modulo q.
  PQ_DEVICE bool invert_f() {
    int16_t* values = far_.inverse_of_f;
    transform(far_.candidate.f, values);
    Team::each(P::n, [=](int i) { values[i] = montgomery_inverse<OneShort>(values[i]); });
    return sum<Team, P::n>(near_.scratch, [=](int i) { return 1 - exceeds(values[i], 0); }) < 1;
  }

  PQ_DEVICE static void transform(const int32_t* coefficients, int16_t* values) {
    Team::each(P::n, [=](int i) { values[i] = static_cast<int16_t>(coefficients[i]); });
    Ntt<Team, P>::forward(values);
  }

  // h = g / f.
  PQ_DEVICE void write_public_key(uint8_t* key) {
    int16_t* h = far_.h;
    transform(far_.candidate.g, h);
    Team::each(P::n, [&](int i) { h[i] = Mod::multiply(h[i], far_.inverse_of_f[i]); });
    Ntt<Team, P>::inverse(h);
    Team::each(P::n, [=](int i) {
      constexpr Factor unscale = make_factor(power_mod_q(65536 % q * P::n % q, q - 2));
      const int16_t centred = Mod::multiply(h[i], unscale);
      h[i] = static_cast<int16_t>(centred + (q & negative_mask(centred)));
    });
    if (Team::leads()) key[0] = P::public_key_header;
    pack<h_bits>(h, key + 1);
  }

  PQ_DEVICE void write_private_key(uint8_t* key) {
    if (Team::leads()) key[0] = P::private_key_header;
    pack<P::fg_bits>(far_.candidate.f, key + P::f_offset);
    pack<P::fg_bits>(far_.candidate.g, key + P::g_offset);
    pack<big_f_bits>(far_.big_f, key + P::big_f_offset);
  }

  template <int Bits, class Value>
  PQ_DEVICE static void pack(const Value* values, uint8_t* bytes) {
    Team::each(P::n * Bits / 8, [=](int at) { bytes[at] = packed_byte<Bits>(at, [=](int i) { return values[i]; }); });
  }

  NearMemory<P>& near_;
  FarMemory<P>& far_;
};

}  // namespace pqsign::falcon::keygen
