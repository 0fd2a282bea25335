#include "formats/text/time.h"
#include "tests/formats/keys/forms.h"

namespace pqsign::test {
namespace {

using enum ListRole;

class KeyLists : public testing::Test {
 protected:
  using Ids = std::set<std::string>;

  static testing::AssertionResult refused(std::string_view words, const std::string& file, ListRole role) {
    return refuses(words, [&] { listed(file, role); });
  }

  const SampleKey a{"ml-dsa-44", 1}, b{"ml-dsa-44", 2}, c{"ml-dsa-44", 3};
  const SampleKey ed{"ed25519", 4}, composite{"ml-dsa-44-ed25519", 5};
};

TEST_F(KeyLists, FormsMayBeJoinedWithoutLineBreaks) {
  const std::vector<std::pair<std::string, std::string>> forms = {{std::string(trimmed(a.pem())), a.id()},
                                                                  {b.der(), b.id()},
                                                                  {c.jwk(), c.id()},
                                                                  {ed.ssh(), ed.id()},
                                                                  {composite.ssh(), composite.id()}};
  for (const ListRole role : {Grants, Requires, Revokes}) {
    for (const auto& [first, first_id] : forms) {
      for (const auto& [second, second_id] : forms) EXPECT_EQ(ids_in(first + second, role), Ids({first_id, second_id}));
    }
  }
}

TEST_F(KeyLists, ACommentThatHoldsAKeyIsRefusedWhereItWouldBeLost) {
  for (const std::string& key : {b.pem(), b.jwk(), b.id(), b.der(), ed.ssh(), base64_of(as_bytes(b.pem()))}) {
    for (const std::string& before : {std::string("# old"), b.id() + " # ", ed.ssh() + " alice@laptop"}) {
      for (const ListRole role : {Requires, Revokes}) EXPECT_TRUE(refused("line 1: ", before + key, role)) << before;
    }
  }
  EXPECT_TRUE(refused("holds another key", ed.ssh() + " alice@laptop" + composite.ssh(), Grants));
  EXPECT_EQ(ids_in(ed.ssh() + " root@" + b.id() + "\n# " + composite.ssh(), Grants), Ids{ed.id()});
}

TEST_F(KeyLists, ABackslashInACommentEndsItOnlyBeforeAnotherEntry) {
  EXPECT_EQ(ids_in(a.id() + R"(  # was C:\releases\new\a.pub)", Revokes), Ids{a.id()});
  EXPECT_EQ(ids_in(R"(# C:\new\r\n)" + a.id() + R"(\r\n)", Revokes), Ids{a.id()});
  EXPECT_TRUE(refused("line 1: ", R"(# old\n)" + a.id().substr(1), Revokes));
}

TEST_F(KeyLists, AKeyThatWasAppendedToACommentInUtf16IsNotLost) {
  EXPECT_TRUE(refused("holds a key or an id", in_utf16("# old") + ed.id(), Revokes));
  EXPECT_TRUE(refused("", in_utf16("# old") + ed.der(), Revokes));
  EXPECT_EQ(ids_in(a.id() + " # 五月に紛失したノートパソコンの鍵です 🔑", Revokes), Ids{a.id()});
}

TEST_F(KeyLists, OneThatRestrictsHasNoOtherText) {
  for (const ListRole role : {Requires, Revokes}) {
    for (const char* file : {"", " \r\n", "\xff\xfe", "\"\""}) EXPECT_TRUE(refused("it is empty", file, role));
    for (const std::string& text : {std::string("Bob"), std::string("; old"), a.id() + b.id(), a.id().substr(24)}) {
      EXPECT_TRUE(refused("line 2: it is not a key", a.id() + "\n" + text + "\n", role)) << text;
    }
  }
  EXPECT_TRUE(refused("neither text nor a key", ed.pem() + in_utf16(a.pem()), Grants));
  EXPECT_EQ(ids_in(a.pem() + '\0', Grants), Ids{a.id()});
}

TEST_F(KeyLists, WhoMayPassOverAMemberDependsOnWhatItCouldBe) {
  struct Case {
    std::string member;
    bool classical;
    bool post_quantum;
  };
  for (const Case& tried : std::vector<Case>{
           {rsa_pem(), true, false},
           {rsa_jwk(), true, false},
           {rsa_ssh() + " bob", true, false},
           {block_of("RSA PUBLIC KEY", "x"), true, false},
           {R"({"kty":"OKP","crv":"Ed448","x":"AA"})", true, false},
           {R"({"kty":"OKP","crv":"ed25519","x":"AA"})", false, false},
           {block_of("CERTIFICATE REQUEST", "x"), false, false},
           {block_of("X509 CRL", "x"), false, false},
           {foreign_pem("2.16.840.1.101.3.4.3.32"), false, true},
           {foreign_pem("2.16.840.1.101.3.4.3.117"), false, true},
           {replaced(a.jwk(), R"("alg":"ML-DSA-44",)", ""), false, true},
           {"{\"keys\":[" + replaced(a.jwk(), R"("kty":"AKP",)", "") + "]}", false, true},
           {"alice valid-before=\"20200101\" " + composite.ssh(), false, true},
       }) {
    SCOPED_TRACE(tried.member.substr(0, 60));
    const std::string file = ed.pem() + tried.member;
    const ListedKeys granted = listed(file, Grants);
    EXPECT_EQ(granted.keys.size(), 1);
    EXPECT_EQ(granted.passed_over.size(), 1);
    EXPECT_EQ(granted.passed_over_post_quantum, tried.post_quantum);
    EXPECT_TRUE(refused("line 4: ", file, Requires));
    EXPECT_TRUE(tried.classical ? ids_in(file, Revokes) == Ids{ed.id()} : bool(refused("line 4: ", file, Revokes)));
  }
}

TEST_F(KeyLists, AStatedPurposeLimitsAGrantAndNoRevocation) {
  constexpr uint8_t signatures = 0x80;
  constexpr uint8_t certificates = 0x04;
  for (const std::string& unfit :
       {a.jwk(R"("use":"enc",)"), a.jwk(R"("key_ops":["sign"],)"), a.certificate("a", "a", certificates)}) {
    EXPECT_TRUE(listed(unfit, Grants).keys.empty());
    EXPECT_TRUE(listed(unfit, Grants).passed_over_post_quantum);
    EXPECT_EQ(ids_in(unfit, Revokes), Ids{a.id()});
  }
  for (const std::string& fit : {a.jwk(R"("key_ops":["verify"],)"), a.certificate("a", "a", signatures)}) {
    EXPECT_EQ(ids_in(fit, Grants), Ids{a.id()});
  }
}

TEST_F(KeyLists, AKeyKeepsItsDatesAndItsNames) {
  const Validity validity = listed(a.certificate(), Grants).keys.at(0).validity;
  EXPECT_EQ(validity.lapse(*parse_time("2029-12-31T23:59:59Z")), "is not valid until 2030-01-01T00:00:00Z");
  EXPECT_EQ(validity.lapse(*parse_time("2030-01-01")), std::nullopt);
  EXPECT_EQ(validity.lapse(*parse_time("2030-12-31T23:59:59Z")), std::nullopt);
  EXPECT_EQ(validity.lapse(*parse_time("2031-01-01")), "expired at 2030-12-31T23:59:59Z");

  EXPECT_EQ(listed(a.jwk(R"("kid":"caf\u00e9",)"), Grants).keys.at(0).names.kid, "café");
  EXPECT_TRUE(composite.ssh().starts_with(listed(composite.ssh(), Grants).keys.at(0).names.ssh_type + " "));
}

TEST_F(KeyLists, AChainInAnyOrderMeansItsLeafUnlessItIsRevoked) {
  std::array chain = {a.certificate("leaf", "middle"), b.certificate("middle", "root"), c.certificate("root", "root"),
                      ed.certificate("other", "other")};
  std::ranges::sort(chain);
  do {
    const std::string joined = chain[0] + chain[1] + chain[2] + chain[3];
    for (const std::string& file : {joined, pkcs7_of(joined)}) {
      EXPECT_EQ(ids_in(file, Grants), Ids({a.id(), ed.id()}));
      EXPECT_EQ(ids_in(file, Requires), Ids({a.id(), ed.id()}));
      EXPECT_EQ(ids_in(file, Revokes), Ids({a.id(), b.id(), c.id(), ed.id()}));
    }
  } while (std::next_permutation(chain.begin(), chain.end()));
}

TEST_F(KeyLists, CertificatesWithNoLeafBelowThemEachCount) {
  EXPECT_EQ(ids_in(a.certificate("same", "same") + b.certificate("same", "same"), Requires), Ids({a.id(), b.id()}));
  EXPECT_EQ(ids_in(a.certificate("a", "b") + b.certificate("b", "a"), Requires), Ids({a.id(), b.id()}));
}

}  // namespace
}  // namespace pqsign::test
