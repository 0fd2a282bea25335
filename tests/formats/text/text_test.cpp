#include "formats/text/text.h"

#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

using namespace std::string_view_literals;

std::string normalised(std::string_view file) {
  SecretBytes text = file_of(file);
  normalise_text(text);
  return std::string(as_text(text));
}

TEST(Text, Utf16IsReadInEitherByteOrder) {
  EXPECT_EQ(normalised("\xff\xfex\0\xe9\0\xac\x20\x3d\xd8\x00\xde"sv), "xé€😀");
  EXPECT_EQ(normalised("\xfe\xff\0x\0\xe9\x20\xac\xd8\x3d\xde\x00"sv), "xé€😀");
  EXPECT_EQ(normalised("\xff\xfe"), "");
}

TEST(Text, BrokenUtf16IsRefused) {
  for (const std::string_view broken :
       {"\xff\xfex"sv, "\xff\xfex\0\x3d\xd8"sv, "\xff\xfe\x3d\xd8x\0"sv, "\xff\xfe\x00\xdex\0"sv}) {
    EXPECT_TRUE(refuses("not valid UTF-16", [&] { normalised(broken); })) << printable(broken);
  }
}

}  // namespace
}  // namespace pqsign::test
