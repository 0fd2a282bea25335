// Cases too rare to meet by chance, built on purpose.
#include <set>

#include "engine/schemes/mldsa/reference.h"
#include "tests/support/backends.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

using namespace mldsa;

// Under a public key whose t1 is zero, w does not depend on c. So any z and any hint can be given the c~ that makes
// them a signature, and only the check under test can reject it.
template <class P>
class Forger {
 public:
  explicit Forger(const Algorithm& algorithm) : work_{algorithm, Bytes(P::public_key_size)} {
    expand_a_vartime<P>(Bytes(seed_size), a_hat_);
  }

  // `ones` lists the hint's (polynomial, position) pairs as a lax decoder would read `encoded_hint`.
  void add(bool valid, int32_t last_z, const std::set<std::pair<int, int>>& ones, const Bytes& encoded_hint) {
    std::array<Poly, P::l> z{};
    z.back().back() = last_z;
    std::array<NttPoly, P::l> z_hat;
    std::ranges::transform(z, z_hat.begin(), ntt);
    std::array<uint8_t, P::w1_size> w1_encoded;
    for (int r = 0; r < P::k; ++r) {
      Poly w = inverse_ntt(dot(a_hat_[r], z_hat));
      for (int j = 0; j < n; ++j) w[j] = use_hint<P>(ones.contains({r, j}), decompose<P>(w[j]));
      simple_bit_pack(w, P::w1_bits, &w1_encoded[r * packed_size(P::w1_bits)]);
    }
    const Hash mu{};
    append(signatures_, hash<P::c_tilde_size>(mu, w1_encoded));
    for (const Poly& poly : z) {
      std::array<uint8_t, packed_size(P::z_bits)> packed;
      bit_pack(poly, P::z_bits, P::gamma1, packed.data());
      append(signatures_, packed);
    }
    append(signatures_, encoded_hint);
    work_.add(0, MessageForm::Hashed, mu, {});
    expected_.push_back(valid);
  }

  // The last count given is repeated for the remaining polynomials.
  static Bytes hint(Bytes positions, const Bytes& counts) {
    positions.resize(P::omega);
    append(positions, counts);
    positions.resize(P::omega + P::k, counts.back());
    return positions;
  }

  void expect_verdicts(Backend& backend) const { EXPECT_EQ(work_.verify(backend, signatures_), expected_); }

 private:
  Matrix<P> a_hat_;
  Workload work_;
  Bytes signatures_;
  Bytes expected_;
};

class Edges : public BackendTest {};

TEST_P(Edges, NormOfZJustBelowAndAtItsBound) {
  with_parameters(algorithm().set, [&]<class P>(P) {
    Forger<P> forger(algorithm());
    constexpr int32_t bound = P::gamma1 - P::beta;
    for (const int32_t z : {bound - 1, 1 - bound}) forger.add(true, z, {}, forger.hint({}, {0}));
    for (const int32_t z : {bound, -bound, P::gamma1, 1 - P::gamma1}) forger.add(false, z, {}, forger.hint({}, {0}));
    forger.expect_verdicts(backend());
  });
}

// z is zero here, so every r0 is zero too, and a hint must step down.
TEST_P(Edges, EachHintHasOneEncoding) {
  with_parameters(algorithm().set, [&]<class P>(P) {
    Forger<P> forger(algorithm());
    forger.add(true, 0, {{0, 0}, {0, 255}, {1, 0}}, forger.hint({0, 255, 0}, {2, 3}));
    forger.add(false, 0, {{0, 5}, {0, 9}}, forger.hint({9, 5}, {2}));  // out of order
    forger.add(false, 0, {{0, 5}}, forger.hint({5, 5}, {2}));          // repeated
    forger.add(false, 0, {{0, 5}}, forger.hint({5, 1}, {1}));          // an unused byte is not zero
    Bytes falling = forger.hint({0}, {1});
    falling.back() = 0;
    forger.add(false, 0, {{0, 0}}, falling);

    Bytes full;
    std::set<std::pair<int, int>> ones;
    for (int j = 0; j < P::omega; ++j) {
      full.push_back(j);
      ones.insert({0, j});
    }
    forger.add(true, 0, ones, forger.hint(full, {P::omega}));
    ones.insert({0, P::omega + 1});  // a lax decoder takes the first count for one more position
    forger.add(false, 0, ones, forger.hint(full, {P::omega + 1}));
    forger.add(false, 0, {}, forger.hint({}, {255}));
    forger.expect_verdicts(backend());
  });
}

// No valid key has such a t0, but signing does not look.
template <class P>
void inflate_t0(Workload& work, int polys) {
  std::mt19937 random(3);
  for (int r = 0; r < polys; ++r) {
    Poly t0;
    for (int32_t& coefficient : t0) coefficient = random() % 2 == 0 ? 4096 : -4095;
    bit_pack(t0, d, 4096, &work.private_keys[P::t0_offset + r * packed_size(d)]);
  }
}

TEST_P(Edges, SigningTakesEveryRejectionBranchAsTheOracleDoes) {
  with_parameters(algorithm().set, [&]<class P>(P) {
    Workload all = Workload::seeded(algorithm(), 0, 1, false);
    inflate_t0<P>(all, 2);
    const auto key = std::make_unique<SigningKey<P>>();
    key->expand(all.private_keys);

    // |c t0| can reach gamma2 only where gamma2 is small.
    std::set<Attempt> wanted = {Attempt::LargeR0, Attempt::LargeZ, Attempt::ManyHints};
    if (P::tau * 4096 >= P::gamma2) wanted.insert(Attempt::LargeCt0);
    std::mt19937 random(4);
    Bytes signature(P::signature_size);
    for (int tries = 0; !wanted.empty() && tries < 20000; ++tries) {
      const Bytes mu = random_bytes(random, hash_size);
      if (wanted.erase(key->attempt(mu, key->mask_seed(mu, Bytes(32)), 0, signature)) == 0) continue;
      all.add(0, MessageForm::Hashed, mu, Bytes(32));
    }
    EXPECT_TRUE(wanted.empty());
    EXPECT_EQ(first_difference(all.sign(backend()), all.sign(oracle()), P::signature_size), -1);
  });
}

INSTANTIATE_TEST_SUITE_P(MlDsa, Edges, BackendTest::everything(), BackendTest::label);

}  // namespace
}  // namespace pqsign::test
