// The branch-free arithmetic against FIPS 204's own definitions, on every input.
#include <gtest/gtest.h>

#include <random>

#include "engine/schemes/mldsa/polynomial.h"

namespace pqsign::mldsa {
namespace {

int32_t mod_plus_minus(int32_t r, int32_t alpha) { return r % alpha > alpha / 2 ? r % alpha - alpha : r % alpha; }

template <class P>
Split<int32_t> plain_decompose(int32_t r) {
  const int32_t r0 = mod_plus_minus(r, 2 * P::gamma2);
  return r - r0 == q - 1 ? Split<int32_t>{0, r0 - 1} : Split<int32_t>{(r - r0) / (2 * P::gamma2), r0};
}

template <class P>
void expect_rounding_as_defined() {
  for (int32_t r = 0; r < q; ++r) {
    const auto expected = plain_decompose<P>(r);
    const int32_t stepped = (expected.high + (expected.low > 0 ? 1 : P::w1_values - 1)) % P::w1_values;
    ASSERT_TRUE(decompose<P>(r).high == expected.high && decompose<P>(r).low == expected.low) << r;
    ASSERT_TRUE(use_hint<P>(0, expected) == expected.high && use_hint<P>(1, expected) == stepped) << r;
  }
  for (int32_t r = 1 - q; r < q + q / 2; ++r) {
    const auto expected = plain_decompose<P>((r + q) % q);
    const auto split = decompose_unreduced<P>(r);
    ASSERT_TRUE(split.high == expected.high && split.low == expected.low) << r;
  }
  for (const int32_t w1 : {0, 1, P::w1_values - 1}) {
    for (int32_t low = 1 - 2 * P::gamma2; low < 2 * P::gamma2; ++low) {
      ASSERT_EQ(make_hint<P>(low, w1), plain_decompose<P>((w1 * 2 * P::gamma2 + low + q) % q).high != w1) << low;
    }
  }
}

TEST(Field, RoundingIsAsDefined) {
  expect_rounding_as_defined<MlDsa44>();
  expect_rounding_as_defined<MlDsa65>();
  for (int32_t r = 0; r < q; ++r) {
    const auto split = power2round(r);
    ASSERT_TRUE(split.low == mod_plus_minus(r, 1 << d) && split.high == (r - split.low) >> d) << r;
  }
}

TEST(Field, ProductsWithConstantsStayInTheirRange) {
  for (const Factor factor : make_zetas()) {
    for (const int32_t a : {INT32_MIN, -11 * q, -1, 0, 1, q, 11 * q, INT32_MAX}) {
      const int32_t product = multiply(a, factor);
      EXPECT_EQ((int64_t{a} * factor.value - product) % q, 0);
      EXPECT_TRUE(product >= -q / 4 && product <= q + q / 4) << product;
    }
  }
}

TEST(Field, NormChecksRejectAtEquality) {
  EXPECT_GE(norm_margin(99, 100) | norm_margin(-99, 100), 0);
  EXPECT_LT(norm_margin(100, 100), 0);
  EXPECT_LT(norm_margin(-100, 100), 0);
}

TEST(Field, NttMultipliesAsTheSchoolbookDoes) {
  std::mt19937 random(1);
  Poly a;
  Poly b;
  for (int j = 0; j < n; ++j) {
    a[j] = static_cast<int32_t>(random() % (2 * q - 1)) - (q - 1);
    b[j] = j % 2 == 0 ? q - 1 : 1 - q;
  }
  const NttPoly a_hat = ntt(a);
  const NttPoly b_hat = ntt(b);
  const Poly product = inverse_ntt(dot({&a_hat, 1}, {&b_hat, 1}));
  for (int j = 0; j < n; ++j) {
    int64_t sum = 0;
    for (int i = 0; i < n; ++i) sum += int64_t{a[i]} * (i <= j ? b[j - i] : -b[j - i + n]);
    ASSERT_EQ(product[j], (sum % q + q) % q) << j;
  }
}

}  // namespace
}  // namespace pqsign::mldsa
