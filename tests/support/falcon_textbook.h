// Falcon as its specification writes it, recursion and all, sharing no arithmetic with the engine. It is slow, and its
// timing gives everything away.
#pragma once

#include <complex>
#include <functional>

#include "engine/core/base/bytes.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign::test::textbook {

using Integers = std::vector<int>;
using Values = std::vector<std::complex<double>>;  // at all n roots of x^n + 1

Values fft(const Integers& coefficients);

struct PrivateKey {
  Integers f, g, big_f, big_g;

  PrivateKey(const Algorithm& algorithm, ByteView encoded);
};

Integers decode_h(const Algorithm& algorithm, ByteView public_key);
Integers hash_to_point(const Algorithm& algorithm, ByteView salt, ByteView message);

// Packs the low `bits` bits of each value after a header byte.
Bytes pack(uint8_t header, const Integers& values, int bits);

// A coefficient of this value is written as minus zero.
constexpr int minus_zero = 1 << 20;

// Unpadded, whatever the size of s2.
Bytes encode_signature(const Algorithm& algorithm, ByteView salt, const Integers& s2);
Integers decode_s2(const Algorithm& algorithm, ByteView signature);

// c - s2 h, centred.
Integers recover_s1(const Integers& c, const Integers& s2, const Integers& h);

// Algorithm 15. `trial()` gives the 9 bytes of BaseSampler and the byte of the sign; `coin()` gives BerExp's next byte.
int sampler_z(double centre, double sigma, double sigma_min, const std::function<Bytes()>& trial,
              const std::function<uint8_t()>& coin);

// The five words in which the engine takes one trial: those 10 bytes, then up to 8 of the coin.
std::array<uint32_t, 5> candidate_words(ByteView trial);

struct Signed {
  Bytes signature;
  int attempts;
};

// Algorithm 10, drawing its trials as the engine does: `randomness` is the salt, then the key of libcrypto's ChaCha20.
Signed sign(const Algorithm& algorithm, ByteView private_key, ByteView message, ByteView randomness);

}  // namespace pqsign::test::textbook
