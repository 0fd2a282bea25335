// The arithmetic of Verify (Algorithm 16), with a signature in each lane of L's ShortVec.
#pragma once

#include "engine/schemes/falcon/field.h"
#include "engine/schemes/falcon/team.h"

namespace pqsign::falcon {

// Turns the coefficients of h into the form that times_h() takes.
template <class L, class P, class Team, class Poly>
PQ_INLINE void transform_h(Poly h) {
  constexpr int32_t scale = 65536 % q * power_mod_q(P::n, q - 2) % q;
  Field<L>::template ntt<P::log_n>(h);
  Team::assign(
      P::n, [&](int i) PQ_INLINE_LAMBDA { return std::tuple{Field<L>::multiply(h[i], make_factor(scale))}; }, h);
}

// Replaces a with a h. Out: |coefficients| <= 0.75 q.
template <class L, class P, class Team, class Poly>
PQ_INLINE void times_h(Poly a, Poly h) {
  Field<L>::template ntt<P::log_n>(a);
  Team::assign(
      P::n, [&](int i) PQ_INLINE_LAMBDA { return std::tuple{Field<L>::multiply(a[i], h[i])}; }, a);
  Field<L>::template inverse_ntt<P::log_n>(a);
}

// A squared norm that stops growing once it is far past every bound, and so cannot wrap round. In: |term| <= q/2 + 1.
PQ_INLINE int32_t add_square(int32_t norm, int32_t term) {
  const int32_t sum = norm + term * term;
  return sum < 1 << 30 ? sum : 1 << 30;
}

}  // namespace pqsign::falcon
