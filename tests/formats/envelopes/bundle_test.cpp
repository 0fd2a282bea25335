#include "formats/envelopes/dsse/in_toto.h"
#include "formats/text/text.h"
#include "formats/text/time.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

using Bundles = Seeded;

TEST_F(Bundles, BundlesReadBack) {
  for (int round = 0; round < 200; ++round) {
    Statement statement{{}, {{awkward_text(), awkward_text()}, {awkward_text(), ""}}, format_time(round)};
    for (int i = 0; i < round % 4; ++i) {
      statement.subjects.push_back({awkward_text(), Hasher().digest(*find_digest("sha384"), random_bytes(4))});
    }
    const DsseEnvelope written{
        std::string(in_toto_payload_type), write_statement(statement), {{awkward_text(), random_bytes(70)}}};
    const TextBuffer text = write_envelope(written);
    const DsseEnvelope read = parse_envelope({text.view().begin(), text.view().end()});
    ASSERT_EQ(write_envelope(read).view(), text.view());
    ASSERT_EQ(write_statement(parse_statement(read)), written.payload);
    ASSERT_EQ(parse_statement(read).meta, statement.meta);
  }
}

TEST_F(Bundles, UnknownFieldsSurviveASecondSignature) {
  DsseEnvelope envelope = parse_envelope(file_of(R"({"a\n": [1.5, {"b": null}], "payloadType": "t", "payload": "eA==",
    "signatures": [{"cert": "\u009b", "keyid": "k", "sig": "eQ==", "n": -9007199254740993}], "z": true})"));
  envelope.signatures.push_back({"new", {'z'}});
  EXPECT_EQ(trimmed(write_envelope(envelope).view()),
            R"({"payloadType":"t","payload":"eA==","signatures":[)"
            R"({"keyid":"k","sig":"eQ==","cert":"\u009b","n":-9007199254740993},{"keyid":"new","sig":"eg=="}],)"
            R"("a\n":[1.5,{"b":null}],"z":true})");
}

}  // namespace
}  // namespace pqsign::test
