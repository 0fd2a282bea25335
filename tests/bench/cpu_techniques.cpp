// Times the techniques of Zheng et al. against their plain forms, on one core. It is built once for each lane type.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>

#include "engine/schemes/mldsa/simd/sign.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

#ifdef __AVX512F__
#include "engine/core/lanes/avx512.h"
using L = pqsign::lanes::Avx512;
#else
#include "engine/core/lanes/avx2.h"
using L = pqsign::lanes::Avx2;
#endif

namespace pqsign::mldsa::simd {
namespace {

using Math = Arithmetic<L>;
using Vec = L::Vec;
using Word = L::Word;

// The best of several runs, in nanoseconds.
template <class Action>
double time_of(Action action) {
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    action();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

void require(bool same) {
  if (!same) throw std::runtime_error("the rivals disagree");
}

template <class P>
class NttProduct {
 public:
  using Table = Poly<L>;

  static void prepare(Table& table, Poly<L>& s) { Math::ntt(table, s); }

  explicit NttProduct(const Challenge<L, P>& c) {
    c.to_poly(c_hat_);
    Math::ntt(c_hat_, c_hat_);
  }

  void times(Poly<L>& out, const Table& table) const { Math::small_product(out, c_hat_, table); }

 private:
  Poly<L> c_hat_;
};

template <class P>
void compare_products() {
  constexpr uint32_t count = 1000;
  const auto work = test::Workload::seeded(test::algorithm_named("ml-dsa-" + std::to_string(P::set)), count, 1, true);
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  Bytes sparse(size_t{count} * P::signature_size);
  Bytes plain(sparse.size());
  const double sparse_ns = time_of([&] { Signer<L, P>::sign(work.batch(), order, work.randomness, sparse); });
  const double plain_ns =
      time_of([&] { Signer<L, P, NttProduct<P>>::sign(work.batch(), order, work.randomness, plain); });
  require(sparse == plain);
  std::printf("ML-DSA-%d, us a signature: c s by PSPM-TEE %.1f, by the NTT %.1f\n", P::set, sparse_ns / count / 1000,
              plain_ns / count / 1000);
}

// The paper's reduction of a product z below 2^40 is z - q (z >> 23). It serves the first layer of the NTT of t0 and
// t1, whose coefficients are small.
constexpr int32_t first_zeta = zeta(1);

Vec lower_halves(Word even, Word odd) { return L::upper_halves(even << 32, odd << 32); }

Vec tailored(Vec a) {
  const auto reduce = [](Word z) { return z - L::multiply_even(Vec(z >> 23), Vec{} + q); };
  return lower_halves(reduce(L::multiply_even(a, Vec{} + first_zeta)),
                      reduce(L::multiply_even(L::odd_lanes(a), Vec{} + first_zeta)));
}

#ifdef __AVX512IFMA__
Vec tailored_ifma(Vec a) {
  const auto reduce = [](Word z) { return _mm512_madd52lo_epu64(z, z >> 23, _mm512_set1_epi64(-q)); };
  return lower_halves(reduce(L::multiply_even(a, Vec{} + first_zeta)),
                      reduce(L::multiply_even(L::odd_lanes(a), Vec{} + first_zeta)));
}
#endif

template <class Multiply>
void time_first_layer(const char* name, Multiply multiply) {
  Poly<L> t0;
  Poly<L> out;
  for (int j = 0; j < n; ++j) t0.coefficients()[j] = 4096 - 31 * j;
  constexpr int repeats = 100000;
  constexpr int half = Poly<L>::size / 2;
  const double ns = time_of([&] {
    for (int repeat = 0; repeat < repeats; ++repeat) {
      asm volatile("" : : "r"(&t0), "r"(&out) : "memory");
      for (int j = 0; j < half; ++j) {
        const Vec t = multiply(t0[j + half]);
        out[j] = t0[j] + t;
        out[j + half] = t0[j] - t;
      }
    }
  });
  const int32_t* in = t0.coefficients();
  for (int j = 0; j < n / 2; ++j)
    require((in[j] + int64_t{first_zeta} * in[j + n / 2] - out.coefficients()[j]) % q == 0);
  std::printf("first layer of the NTT of t0, %s: %.1f ns\n", name, ns / repeats);
}

}  // namespace
}  // namespace pqsign::mldsa::simd

int main() {
  using namespace pqsign::mldsa;
  using namespace pqsign::mldsa::simd;
  compare_products<MlDsa44>();
  compare_products<MlDsa65>();
  compare_products<MlDsa87>();
  time_first_layer("Shoup", [](Vec a) { return Math::multiply(a, make_factor(first_zeta)); });
  time_first_layer("tailored", [](Vec a) { return tailored(a); });
#ifdef __AVX512IFMA__
  time_first_layer("tailored with IFMA", [](Vec a) { return tailored_ifma(a); });
#endif
}
