#include "formats/text/text.h"

#include "formats/text/encoding.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

using namespace std::string_view_literals;

std::string normalised(std::string_view file) { return std::string(as_text(decode_text(file_of(file)))); }

std::string escape_controls(std::string_view json) {
  TextBuffer escaped;
  JsonWriter(escaped).foreign(json);
  return std::string(escaped.view());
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

TEST(Text, JsonEscapesWhateverSteersATerminal) {
  EXPECT_EQ(json_string("\x1b\x7f\u0080\u009b\u009f\u2028\u2029"), R"("\u001b\u007f\u0080\u009b\u009f\u2028\u2029")");
  EXPECT_EQ(json_string("\\\x7f ~\u00a0é\u2027😀"), "\"\\\\\\u007f ~\u00a0é\u2027😀\"");
  EXPECT_EQ(json_string("\x9b"), "\"\ufffd\"");
  EXPECT_EQ(escape_controls("{\r\n\t\"\u0085\": 1}"), "{ \n \"\\u0085\": 1}");
}

TEST(Text, BytesThatBeginLikeAMarkByChanceStayAsTheyAre) {
  for (const std::string_view binary : {"\xef\xbb\xbf\x80\x81"sv, "\xff\xfe\x00\xdex\0"sv}) {
    EXPECT_EQ(as_text(decode_if_text(file_of(binary))), binary);
  }
  EXPECT_EQ(as_text(decode_if_text(file_of("\xef\xbb\xbfone\r\n\xef\xbb\xbftwo"))), "one\r\ntwo");
}

TEST(Text, JsonGetsItsCommasAndItsLayout) {
  const auto written = [](JsonWriter::Layout layout) {
    TextBuffer text;
    JsonWriter json(text, layout);
    json.begin_object().name("a").begin_array().number(1).begin_object().end_object().text("\"\n").end_array();
    json.name("b").number(0.5).end_object();
    return std::string(text.view());
  };
  EXPECT_EQ(written(JsonWriter::Layout::OneLine), R"({"a":[1,{},"\"\n"],"b":0.5})");
  EXPECT_EQ(written(JsonWriter::Layout::Indented),
            "{\n  \"a\": [\n    1,\n    {},\n    \"\\\"\\n\"\n  ],\n  \"b\": 0.5\n}");
}

TEST(Text, PrintableTextIsOneHarmlessLine) {
  EXPECT_EQ(printable("é\n\x1b\u009b\u2028\xff\xe2\x80"), R"(é\n\x1b\xc2\x9b\xe2\x80\xa8\xff\xe2\x80)");
}

}  // namespace
}  // namespace pqsign::test
