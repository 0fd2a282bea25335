#include "formats/text/encoding.h"
#include "tests/formats/keys/support.h"

namespace pqsign::test {
namespace {

class Pem : public testing::Test {
 protected:
  // Short DER that tells the blocks apart, and fills more than one line.
  static std::string block(char name) {
    return pem_of(KeyKind::Public, as_bytes("\x30\x40" + std::string(0x40, name)));
  }

  static std::string names(const std::string& text) {
    std::string found;
    for (const KeyMember& member : read_key_members({}, file_of(text))) found += static_cast<char>(member.der.back());
    return found;
  }

  static std::string folded(const std::string& text, std::string_view line_break) {
    return replaced(text, "\n", line_break);
  }

  const std::string a = block('a'), b = block('b'), c = block('c');
};

TEST_F(Pem, TextBetweenBlocksIsIgnored) {
  const std::string text = "# Alice\n" + a + "-----\nsubject=/CN=Bob; see https://example.org/#keys\n" + b + "; end\n";
  EXPECT_EQ(names(text), "ab");
  for (const char* line_break : {"\r\n", "\r", "\\n"}) EXPECT_EQ(names(folded(text, line_break)), "ab") << line_break;
  EXPECT_EQ(names("{\n\"keys\": \"" + folded(text, "\\n") + "\"\n}\n"), "ab");
  EXPECT_EQ(names("key #1: " + a + "# Each begins with -----BEGIN PUBLIC KEY-----\n" + b), "ab");
  EXPECT_EQ(names(std::string(utf8_mark) + a + std::string(utf8_mark) + b), "ab");
}

TEST_F(Pem, ABlockThatIsCommentedOutIsNotRead) {
  for (const std::string mark : {"#", "  # ", "// ", "; ", "old: # ", "\xef\xbb\xbf# "}) {
    for (const std::string& hidden : {folded(b, "\n" + mark), b, folded(b, ""), "retired: " + folded(b + b, " "),
                                      '"' + folded(b + b, "\\n") + '"'}) {
      const std::string comment = mark + hidden;
      EXPECT_EQ(names(a + comment + "\n" + c), "ac") << comment;
    }
  }
  EXPECT_EQ(names(a + "/* retired\n" + b + b + "*/\n" + c), "ac");
  EXPECT_EQ(names("<!--\n" + a + "-->" + b), "b");
  EXPECT_EQ(names(folded(a + "# retired: " + folded(b, "") + "\n" + c, "\\n")), "ac");
  EXPECT_TRUE(refuses("commented out", [&] { names("# " + b); }));
}

TEST_F(Pem, ADamagedBlockIsAnErrorWhereverItStands) {
  const std::string body = b.substr(b.find('\n') + 1);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {body, "no BEGIN line"},
      {body.substr(body.find('\n') + 1), "no BEGIN line"},
      {body.substr(0, body.find('-')), "no BEGIN line"},
      {replaced(b, "-----", "——"), "no BEGIN line"},
      {b.substr(1), "no BEGIN line"},
      {b.substr(0, 8) + "\n", "BEGIN line is damaged"},
      {replaced(b, "KEY-----\nM", "KEY\nM"), "BEGIN line is damaged"},
      {b.substr(0, b.find("-----END")), "no END line"},
      {b.substr(0, b.size() - 8) + "\n", "END line is damaged"},
      {replaced(b, "END PUBLIC", "END PRIVATE"), "END line is damaged"},
      {replaced(b, "MEBi", "ME!i"), "base64 of the PUBLIC KEY block is damaged"},
      {replaced(b, "MEBiYmJi", "MEBi"), "PUBLIC KEY block is damaged"},
      {replaced(replaced(b, "MEBiYmJi", "MEBi"), "PUBLIC KEY", "CERTIFICATE"), "CERTIFICATE block is damaged"},
  };
  for (const auto& tried : cases) {
    for (const std::string& text : {tried.first + a, a + tried.first + c, a + tried.first}) {
      EXPECT_TRUE(refuses(tried.second, [&] { names(text); })) << text;
    }
  }
  EXPECT_TRUE(refuses("line 5: ", [&] { names(a + body); }));
}

}  // namespace
}  // namespace pqsign::test
