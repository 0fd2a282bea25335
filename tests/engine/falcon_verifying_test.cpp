// The vectors, and signatures and keys that are made to sit on each edge of validity.
#include <algorithm>
#include <cmath>

#include "engine/core/base/error.h"
#include "engine/core/scheme/key.h"
#include "engine/core/scheme/signature.h"
#include "engine/device/self_test.h"
#include "engine/schemes/falcon/field.h"
#include "tests/support/algorithms.h"
#include "tests/support/backends.h"
#include "tests/support/falcon_textbook.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

using textbook::Integers;

std::vector<Case> falcon_cases(const Algorithm& algorithm) {
  std::vector<Case> cases;
  for (const char* file : {"falcon/kat.jsonl", "falcon/ref-sign.jsonl"}) {
    std::ranges::copy_if(load_cases(file), std::back_inserter(cases),
                         [&](const Case& known) { return &known.algorithm() == &algorithm; });
  }
  EXPECT_GT(cases.size(), 60);
  return cases;
}

class FalconVerifying : public BackendTest {
 protected:
  struct Claim {
    Bytes public_key;
    Bytes signature;
    Bytes message;
  };

  void expect(bool valid, const std::string& what, const Claim& claim) {
    const auto key = static_cast<uint32_t>(work_.items.size());
    append(work_.public_keys, claim.public_key);
    work_.add(key, MessageForm::Whole, claim.message, {});
    ASSERT_LE(claim.signature.size(), algorithm().signature_size) << what;
    append(signatures_, claim.signature);
    signatures_.resize((key + 1) * algorithm().signature_size);
    expected_.emplace_back(valid, what);
  }

  // All in one batch, so that each has the others for neighbours.
  void settle() {
    const Bytes verdicts = work_.verify(backend(), signatures_);
    for (size_t i = 0; i < verdicts.size(); ++i) EXPECT_EQ(verdicts[i], expected_[i].first) << expected_[i].second;
  }

  // Makes the public key fit the chosen s1 and an s2 that is the constant `k`: h = (c - s1) / k.
  static Claim constructed(Integers s1, int k, int zero = 0) {
    const Bytes salt(falcon::salt_size, 7);
    s1.resize(algorithm().set);
    Integers h = textbook::hash_to_point(algorithm(), salt, {});
    const int inverse = falcon::power_mod_q(k + (k < 0 ? falcon::q : 0), falcon::q - 2);
    for (size_t i = 0; i < h.size(); ++i) h[i] = (h[i] - s1[i] + falcon::q) % falcon::q * inverse % falcon::q;
    Integers s2(algorithm().set);
    s2[0] = k;
    s2.back() = zero;
    return {textbook::pack(std::countr_zero(h.size()), h, 14), textbook::encode_signature(algorithm(), salt, s2)};
  }

  // Coefficients of alternating sign, whose squares add up to `norm`.
  static Integers with_norm(int64_t norm) {
    Integers s1;
    while (norm > 0) {
      const int root = std::min(falcon::q / 2, static_cast<int>(std::sqrt(norm)));
      s1.push_back(s1.size() % 2 == 0 ? -root : root);
      norm -= root * root;
    }
    return s1;
  }

 private:
  Workload work_{algorithm()};
  Bytes signatures_;
  std::vector<std::pair<bool, std::string>> expected_;
};

TEST_P(FalconVerifying, SelfTest) { EXPECT_NO_THROW(self_test(backend(), algorithm())); }

TEST_P(FalconVerifying, VectorsVerifyAndFailOnceChanged) {
  NEEDS_VECTORS();
  std::mt19937 random(9);
  for (const Case& known : falcon_cases(algorithm())) {
    for (const char* form : {"signature", "signature_padded"}) {
      const Claim good{known.bytes("pk"), known.bytes(form), known.bytes("message")};
      EXPECT_TRUE(is_signature(algorithm(), good.signature)) << known.at("id");
      expect(true, known.at("id"), good);
      for (Bytes Claim::*part : {&Claim::public_key, &Claim::signature, &Claim::message}) {
        Claim changed = good;
        (changed.*part)[random() % (changed.*part).size()] ^= 1 << random() % 8;
        expect(false, known.at("id") + " changed", changed);
      }
    }
  }
  settle();
}

TEST_P(FalconVerifying, NormsAtTheBoundAndBeyond) {
  const int64_t bound = falcon::with_parameters(algorithm().set, []<class P>(P) { return P::norm_bound; });
  for (const int k : {1, -2047}) {
    expect(true, "at the bound", constructed(with_norm(bound - k * k), k));
    expect(false, "past the bound", constructed(with_norm(bound - k * k + 1), k));
  }
  for (const int64_t wrap : {int64_t{1} << 31, int64_t{1} << 32, int64_t{1} << 34})
    expect(false, "a sum that wraps", constructed(with_norm(wrap), 1));
  for (const int edge : {falcon::q / 2, -falcon::q / 2}) {
    Integers s1 = with_norm(std::max<int64_t>(bound - 1 - edge * edge, 0));
    s1.push_back(edge);
    expect(bound > edge * edge, "the largest coefficient", constructed(s1, 1));
  }
  settle();
}

TEST_P(FalconVerifying, MalformedSignaturesAndKeys) {
  const Claim good = constructed({}, 200);
  expect(true, "well formed", good);
  expect(true, "the largest magnitude", constructed({}, 2047));
  expect(false, "too large a magnitude", constructed({}, 2048));
  expect(false, "too large a negative one", constructed({}, -2048));
  expect(false, "minus zero", constructed({}, 200, textbook::minus_zero));
  const auto expect_invalid = [&](const std::string& what, const std::function<void(Claim&)>& change) {
    Claim changed = good;
    change(changed);
    expect(false, what, changed);
    if (changed.public_key == good.public_key) {
      EXPECT_FALSE(is_signature(algorithm(), changed.signature)) << what;
    } else {
      EXPECT_THROW(check_public_key(algorithm(), changed.public_key), Error) << what;
    }
  };
  for (const uint8_t flip : {0x03, 0x10, 0x60, 0x80}) {
    expect_invalid("the signature's header", [&](Claim& claim) { claim.signature[0] ^= flip; });
    expect_invalid("the key's header", [&](Claim& claim) { claim.public_key[0] ^= flip; });
  }
  expect_invalid("a leftover bit", [](Claim& claim) { claim.signature.back() |= 1; });
  expect_invalid("cut short", [](Claim& claim) { claim.signature.pop_back(); });
  for (size_t size = good.signature.size() + 1; size <= algorithm().signature_size; ++size) {
    expect_invalid("a trailing byte", [&](Claim& claim) {
      claim.signature.resize(size);
      claim.signature.back() = 1 << size % 8;
    });
  }
  expect_invalid("running past the end", [&](Claim& claim) {
    claim.signature =
        textbook::encode_signature(algorithm(), Bytes(falcon::salt_size), Integers(algorithm().set, 2047));
    claim.signature.resize(algorithm().signature_size);
  });
  expect_invalid("a coefficient of h that is not below q", [&](Claim& claim) {
    Integers h = textbook::decode_h(algorithm(), claim.public_key);
    *std::ranges::min_element(h) += falcon::q;
    claim.public_key = textbook::pack(claim.public_key[0], h, 14);
  });
  settle();
}

INSTANTIATE_TEST_SUITE_P(Falcon, FalconVerifying, BackendTest::everything("Falcon"), BackendTest::label);

TEST(FalconChecks, OnlyThePaddedLengthMayEndInZeros) {
  NEEDS_VECTORS();
  for (const auto& [name, padded] : {std::pair{"falcon-512", 666}, {"falcon-1024", 1280}}) {
    const Algorithm& algorithm = algorithm_named(name);
    Bytes signature = falcon_cases(algorithm)[0].bytes("signature");
    while (signature.size() < algorithm.signature_size + 2) {
      signature.push_back(0);
      EXPECT_EQ(could_be_signature(algorithm, signature), std::ssize(signature) == padded) << signature.size();
    }
    EXPECT_FALSE(could_be_signature(algorithm, {}));
  }
}

TEST(FalconChecks, PrivateKeysGiveTheirPublicKeysAndDamagedOnesAreRefused) {
  NEEDS_VECTORS();
  std::mt19937 random(2);
  for (const char* name : {"falcon-512", "falcon-1024"}) {
    const Algorithm& algorithm = algorithm_named(name);
    for (const Case& known : falcon_cases(algorithm)) {
      Bytes key = known.bytes("sk");
      EXPECT_EQ(completed_key(algorithm, {}, key).public_key, known.bytes("pk")) << known.at("id");
      key[random() % key.size()] ^= 1 << random() % 8;
      EXPECT_THROW(completed_key(algorithm, {}, key), Error) << known.at("id");
    }
    EXPECT_THROW(completed_key(algorithm, {}, Bytes(algorithm.private_key_size)), Error);
  }
}

// Each of these has h f = g and h F = G modulo q, with everything in range.
TEST(FalconChecks, OtherBasesOfTheLatticeAreRefusedUnlessTheyAreAsGood) {
  NEEDS_VECTORS();
  const Algorithm& algorithm = algorithm_named("falcon-512");
  const textbook::PrivateKey key(algorithm, falcon_cases(algorithm)[0].bytes("sk"));
  const auto accepted = [&](const Integers& f, const Integers& g, const Integers& big_f) {
    Integers both = f;
    both.insert(both.end(), g.begin(), g.end());
    try {
      completed_key(algorithm, {},
                    joined(textbook::pack(0x59, both, 6), ByteView(textbook::pack(0, big_f, 8)).subspan(1)));
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  const auto times_x = [](Integers poly) {
    std::rotate(poly.begin(), poly.end() - 1, poly.end());
    poly[0] = -poly[0];
    return poly;
  };
  Integers moved = key.big_f;
  for (size_t i = 0; i < moved.size(); ++i) moved[i] += key.f[i];
  EXPECT_TRUE(accepted(key.f, key.g, moved));
  EXPECT_FALSE(accepted(key.f, key.g, times_x(key.big_f))) << "f G - g F = q x";
  EXPECT_FALSE(accepted(key.f, key.g, key.f)) << "f G - g F = 0";
}

TEST(FalconField, ReductionIsExactWhereItSaysSo) {
  using Field = falcon::Field<falcon::OneShort>;
  for (int a = -32768; a < 32768; ++a) {
    const int reduced = Field::reduce(static_cast<int16_t>(a));
    ASSERT_EQ((reduced - a) % falcon::q, 0) << a;
    ASSERT_LE(std::abs(reduced), falcon::q / 2 + (std::abs(a) < 1.9 * falcon::q ? 0 : 1)) << a;
  }
}

}  // namespace
}  // namespace pqsign::test
