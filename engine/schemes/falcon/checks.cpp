#include "engine/schemes/falcon/checks.h"

#include <algorithm>
#include <memory>

#include "engine/core/base/secret.h"
#include "engine/schemes/falcon/field.h"
#include "engine/schemes/falcon/rounding.h"
#include "engine/schemes/falcon/tree.h"

namespace pqsign::falcon {
namespace {

// Each check gathers its faults into the sign bit of a number, so that nothing branches on a secret.
template <class P>
class KeyCheck {
  using Mod = Field<OneShort>;
  using Fft = Fourier<P, Alone>;
  using Poly = std::array<int16_t, P::n>;
  using Values = std::array<Complex<double>, Fft::m>;

 public:
  bool run(const uint8_t* key, uint8_t* public_key) {
    faults_ = -static_cast<int32_t>(key[0] != P::private_key_header);
    decode<P::fg_bits>(key + P::f_offset, f_);
    decode<P::fg_bits>(key + P::g_offset, g_);
    decode<big_f_bits>(key + P::big_f_offset, big_f_);
    divide_by_f();
    check_lattice();
    if (declassified(faults_ < 0)) return false;  // whether a key is valid is no secret

    declassify(&h_, sizeof h_);  // it is the public key
    public_key[0] = P::public_key_header;
    for (int i = 0; i < P::public_key_size - 1; ++i) {
      public_key[1 + i] = packed_byte<h_bits>(i, [&](int k) { return h_[k] < 0 ? h_[k] + q : h_[k]; });
    }
    return true;
  }

 private:
  template <int Bits>
  void decode(const uint8_t* packed, Poly& poly) {
    for (int i = 0; i < P::n; ++i) poly[i] = static_cast<int16_t>(unpack_signed<Bits>(packed, i));
    require_within(poly, (1 << (Bits - 1)) - 1);
  }

  void require_within(const Poly& poly, int32_t largest) {
    for (const int32_t value : poly) faults_ |= (largest - value) | (largest + value);
  }

  // h = g / f and G = h F, modulo q.
  void divide_by_f() {
    Poly f_hat = f_;
    h_ = g_;
    big_g_ = big_f_;
    for (Poly* poly : {&f_hat, &h_, &big_g_}) Mod::ntt<P::log_n>(poly->data());
    constexpr int32_t over_n = power_mod_q(P::n, q - 2);
    for (int i = 0; i < P::n; ++i) {
      const int32_t reduced = Mod::reduce(f_hat[i]);
      faults_ |= reduced * reduced - 1;
      const int16_t scaled =
          Mod::multiply(Mod::multiply(h_[i], montgomery_inverse<OneShort>(f_hat[i])), make_factor(over_n));
      h_[i] = Mod::multiply(scaled, int16_t{1});
      big_g_[i] = Mod::multiply(scaled, big_g_[i]);
    }
    for (Poly* poly : {&h_, &big_g_}) {
      Mod::inverse_ntt<P::log_n>(poly->data());
      for (int16_t& value : *poly) value = Mod::reduce(value);
    }
    require_within(big_g_, (1 << (big_f_bits - 1)) - 1);
  }

  // By Parseval's identity a squared norm is the mean of those of the values. f G - g F - q has integer coefficients,
  // so it is zero if its norm is below 1.
  void check_lattice() {
    const Values f = transform(f_), g = transform(g_), big_f = transform(big_f_), big_g = transform(big_g_);
    double error = 0;
    double first_row = 0;
    double second_row = 0;  // once it is made orthogonal to the first
    for (int j = 0; j < Fft::m; ++j) {
      error += (f[j] * big_g[j] - g[j] * big_f[j] - Complex<double>{q, 0}).norm();
      const double d00 = f[j].norm() + g[j].norm();
      first_row += d00;
      second_row += reciprocal(d00) * q * q;
    }
    constexpr double longest = basis_bound + 1e-6;  // the key's maker may have rounded differently
    for (const double margin : {0.5 * Fft::m - error, longest * Fft::m - first_row, longest * Fft::m - second_row}) {
      faults_ |= static_cast<int32_t>(to_bits(margin) >> 32);
    }
  }

  static Values transform(const Poly& poly) {
    Values values;
    const Array<Complex<double>> array{values.data()};
    for (int i = 0; i < P::n; ++i) Fft::coefficient(array, i) = poly[i];
    Fft::forward(array);
    return values;
  }

  Poly f_, g_, big_f_, big_g_, h_;
  int32_t faults_;
};

}  // namespace

bool derive_public_key(const Algorithm& algorithm, ByteView private_key, ByteSpan public_key) {
  const StackWiper wiper;
  const StandardRounding rounding;
  return with_parameters(
      algorithm.set, [&]<class P>(P) __attribute__((noinline)) {
        return KeyCheck<P>().run(private_key.data(), public_key.data());
      });
}

bool is_public_key(const Algorithm& algorithm, ByteView key) {
  return with_parameters(algorithm.set, [&]<class P>(P) {
    std::array<int16_t, P::n> h;
    return decode_public_key<P>(key.data(), h.data());
  });
}

bool could_be_signature(const Algorithm& algorithm, ByteView signature) {
  return with_parameters(algorithm.set, [&]<class P>(P) {
    const auto size = std::ssize(signature);
    return size >= P::shortest_signature && size <= P::signature_size && signature[0] == P::signature_header &&
           (signature.back() != 0 || size == P::padded_signature_size);  // a coefficient ends in a 1
  });
}

bool is_signature(const Algorithm& algorithm, ByteView signature) {
  return could_be_signature(algorithm, signature) && with_parameters(algorithm.set, [&]<class P>(P) {
           return decompress_vartime<P>(signature.data(), signature.size(), [](int /*i*/, int /*value*/) {});
         });
}

}  // namespace pqsign::falcon
