// Polynomials, the NTT (FIPS 204, section 7.5) and bit packing (section 7.1), in portable form.
#pragma once

#include <array>

#include "engine/core/base/bytes.h"
#include "engine/schemes/mldsa/field.h"

namespace pqsign::mldsa {

// An element of R_q.
struct alignas(64) Poly : std::array<int32_t, n> {};

// An element of T_q, the domain of the NTT.
struct alignas(64) NttPoly : std::array<int32_t, n> {};

// A sum of products in T_q, divided by 2^32. Only the inverse NTT, which makes up for that, accepts one.
struct alignas(64) NttProduct : std::array<int32_t, n> {};

// Algorithm 41.  In: |w| < q.  Out: |result| < 11q.
NttPoly ntt(const Poly& w);

// Algorithm 42.  In: |w_hat| < q.  Out: in [0, q).
Poly inverse_ntt(const NttProduct& w_hat);

// Algorithms 45 and 48: the sum of a[i] b[i].  In: each sum is below 256 q^2 in size.  Out: |result| < q.
NttProduct dot(std::span<const NttPoly> a, std::span<const NttPoly> b);

// The product of two polynomials whose coefficients are known to stay below 2^21 in size, as signed values.
Poly small_product(const NttPoly& a, const NttPoly& b);

// Whether some coefficient has |w| >= bound. The answer is as secret as w.
bool reaches(const Poly& w, int32_t bound);

// Algorithms 16 and 18, on packed_size(bits) bytes.  Coefficients are in [0, 2^bits).
void simple_bit_pack(const Poly& w, int bits, uint8_t* out);
Poly simple_bit_unpack(const uint8_t* in, int bits);

// Algorithms 17 and 19.  Coefficients are in (b - 2^bits, b].
void bit_pack(const Poly& w, int bits, int32_t b, uint8_t* out);
Poly bit_unpack(const uint8_t* in, int bits, int32_t b);

}  // namespace pqsign::mldsa
