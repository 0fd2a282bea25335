#include "formats/text/text.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

using Base64 = Seeded;

TEST_F(Base64, SecretBase64IsTheUsualOne) {
  for (size_t size = 0; size < 200; ++size) {
    const Bytes bytes = random_bytes(size);
    TextBuffer usual;
    TextBuffer secret;
    append_base64(usual, bytes);
    append_secret_base64(secret, bytes);
    ASSERT_EQ(secret.view(), usual.view());
  }
}

TEST_F(Base64, Base64HasOneSpelling) {
  Bytes bytes;
  for (const char* good : {"", "eA==", "eHk=", "eHl6"}) EXPECT_TRUE(from_base64(good, bytes)) << good;
  for (const char* bad :
       {"eA", "eB==", "eHl=", "e===", "eA==eA==", "eA=A", "    eHl6", "eHl6\n\n\n\n", "eHl6----", "eH_6"}) {
    EXPECT_FALSE(from_base64(bad, bytes)) << bad;
  }
}

}  // namespace
}  // namespace pqsign::test
