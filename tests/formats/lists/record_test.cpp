#include "formats/lists/record.h"

#include <fmt/core.h>

#include "formats/text/text.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

class Records : public Seeded {
 protected:
  const Record& parse(std::string_view line) {
    padded_ = std::string(line) + std::string(line_padding, '"');
    return parser_.parse(std::string_view(padded_).substr(0, line.size()));
  }

 private:
  RecordParser parser_{RecordParser::Use::Message};
  std::string padded_;
};

TEST_F(Records, RecordsReadBack) {
  RecordParser parser(RecordParser::Use::Entry);
  for (int round = 0; round < 2000; ++round) {
    const std::string path = awkward_text();
    const std::string id = "[" + json_string(awkward_text()) + ", 1.50]";
    const Bytes signature = random_bytes(random() % 40);
    TextBuffer line;
    begin_record(line, {path, 0, id}).name("signature").base64(signature).end_object().end_line();
    const size_t size = line.size() - 1;
    line += std::string(line_padding, ' ');
    const Record& record = parser.parse(line.view().substr(0, size));
    ASSERT_TRUE(record.path == path && record.id == id && as_text(*record.signature) == as_text(signature))
        << line.view();
  }
}

TEST_F(Records, EscapesMeanTheSameInEveryField) {
  const Record& record = parse(R"({"mess\u0061ge":"a\"b\\","context":"\u00e9","alg":"x","signature":"\/\/8="})");
  EXPECT_EQ(as_text(*record.message), "a\"b\\");
  EXPECT_EQ(as_text(*record.context), "é");
  EXPECT_EQ(record.alg, "x");
  EXPECT_EQ(as_text(*record.signature), "\xff\xff");
}

TEST_F(Records, GarbageIsRefusedWhereverItStands) {
  for (const std::string garbage : {"x", "NaN", "+1", ".5", "'a'", "tru", "nul", "01", "1x", R"("a"x)", R"("\x")",
                                    R"("\ud800")", "\"\t\"", "[1,]", "[,]", R"({"\q":1})", "{1:1}", ":"}) {
    for (const std::string& value : {garbage, "[" + garbage + "]", R"({"a":)" + garbage + "}"}) {
      for (const std::string name : {"other", "id", "signature"}) {
        const std::string line = fmt::format(R"({{"message":"m","{}":{}}})", name, value);
        EXPECT_TRUE(refuses("not valid JSON", [&] { parse(line); })) << line;
      }
    }
  }
}

// A signature at the very end of a line takes a short cut, and a space after the line closes that.
TEST_F(Records, ALastSignatureReadsAsAnyOther) {
  const auto outcome = [&](const std::string& line) {
    try {
      const Record& record = parse(line);
      return fmt::format("{} {} {}", record.id, to_hex(record.message.value_or(ByteView())),
                         to_hex(record.signature.value_or(ByteView())));
    } catch (const Error& error) {
      return std::string(error.what());
    }
  };
  const std::string digits(120, 'Q');
  for (const char* head : {"{", R"({"id":[1] ,"message":"\u00e9\n",)", R"({"signature":"eA==",)", R"({"id":{)",
                           R"({"message":"m","x\)", R"({"message":"m)", R"({"id":")", R"({"id":1})", R"({"id":1,,)"}) {
    for (const std::string& signature : {digits, digits + "eA==", digits + "Q", digits + "\\/QQQ", digits + "QQQ\t",
                                         digits + "QQQ\\", digits + "QQQ\xff", std::string()}) {
      const std::string line = fmt::format(R"({}"signature":"{}"}})", head, signature);
      EXPECT_EQ(outcome(line), outcome(line + ' ')) << line;
    }
  }
  EXPECT_EQ(outcome(R"({"id":7,"message":"m","signature":")" + std::string(120, '/') + "\"}"),
            "7 6d " + std::string(180, 'f'));
}

TEST_F(Records, AnIdIsEscapedInALabelButASignedRecordKeepsItsBytes) {
  const std::string line = "{\"id\":[\"\x7f\u009b\",\r\n1],\"message\":\"\u2028\"}";
  TextBuffer labelled;
  begin_record(labelled, {.id = parse(line).id}).name("reason").text("\u0085").end_object().end_line();
  EXPECT_EQ(labelled.view(), "{\"id\":[\"\\u007f\\u009b\",  1],\"reason\":\"\\u0085\"}\n");
  TextBuffer kept;
  JsonWriter(kept).continue_object(line).end_object().end_line();
  EXPECT_EQ(kept.view(), line + '\n');
}

TEST_F(Records, EachOfSeveralJoinedFilesMayBeginWithAMark) {
  const std::string line(without_marks("\ufeff{\"message\":\"m\"}"));
  EXPECT_EQ(as_text(*parse(line).message), "m");
  TextBuffer kept;
  JsonWriter(kept).continue_object(line).end_object().end_line();
  EXPECT_EQ(kept.view(), "{\"message\":\"m\"}\n");
}

}  // namespace
}  // namespace pqsign::test
