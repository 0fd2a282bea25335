// Seeded properties: what we write we read back, and no change to anything signed verifies.
#include <gtest/gtest.h>

#include "engine/device/batcher.h"
#include "engine/device/cpu/cpu.h"
#include "engine/schemes/mldsa/message.h"
#include "formats/envelopes/bundle.h"
#include "formats/envelopes/signature_file.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"
#include "formats/lists/names.h"
#include "formats/lists/record.h"
#include "formats/text/text.h"
#include "tests/support/split_lines.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class Properties : public testing::Test {
 protected:
  std::string awkward_text() {
    constexpr std::array<std::string_view, 12> parts = {"a", "\"", "\\", "\n",   "\t", "é",
                                                        "😀", " ",  "}",  "\x01", "/",  "="};
    std::string text = "x";
    for (size_t left = random() % 12; left > 0; --left) text += parts[random() % parts.size()];
    return text;
  }

  std::mt19937 random{7};
};

TEST_F(Properties, KeysReadBack) {
  for (const Algorithm& algorithm : algorithms()) {
    const Bytes seed = random_bytes(random, algorithm.seed_size);
    const Key key = complete_key(algorithm, seed, {});
    SecretBytes text;
    append_pem(text, KeyKind::Private,
               encode_private_key(algorithm, algorithm.stores_seed() ? seed : joined(key.private_key, key.public_key)));
    append_pem(text, KeyKind::Public, encode_public_key({&algorithm, key.public_key}));
    const std::vector<KeyObject> objects = read_key_objects(text);
    ASSERT_EQ(objects.size(), 2U);
    const PrivateKeyParts parts = decode_private_key(objects[0].der);
    EXPECT_EQ(parts.algorithm, &algorithm);
    EXPECT_EQ(complete_key(algorithm, parts.seed, parts.expanded, parts.public_key).private_key, key.private_key);
    EXPECT_EQ(as_text(decode_public_key(objects[1].der).key), as_text(key.public_key));
  }
}

TEST_F(Properties, SecretBase64IsTheUsualOne) {
  for (size_t size = 0; size < 200; ++size) {
    const Bytes bytes = random_bytes(random, size);
    TextBuffer usual;
    TextBuffer secret;
    append_base64(usual, bytes);
    append_secret_base64(secret, bytes);
    ASSERT_EQ(secret.view(), usual.view());
  }
}

TEST_F(Properties, RecordsReadBack) {
  RecordParser parser(RecordParser::Use::Entry);
  for (int round = 0; round < 2000; ++round) {
    const std::string path = awkward_text();
    const std::string id = "[" + json_string(awkward_text()) + ", 1.50]";
    const Bytes signature = random_bytes(random, random() % 40);
    TextBuffer line;
    RecordWriter(line, {path, 0, id}).base64("signature", signature).end();
    const size_t size = line.size() - 1;
    line += std::string(line_padding, ' ');
    const Record& record = parser.parse(line.view().substr(0, size));
    ASSERT_TRUE(record.path == path && record.id == id && as_text(*record.signature) == as_text(signature))
        << line.view();
  }
}

TEST_F(Properties, BundlesReadBack) {
  for (int round = 0; round < 200; ++round) {
    Statement statement{{}, {{awkward_text(), awkward_text()}, {awkward_text(), ""}}, format_time(round)};
    for (int i = 0; i < round % 4; ++i) {
      statement.subjects.push_back({awkward_text()});
      statement.subjects.back().detail().digests = {Hasher().digest(*find_digest("sha384"), random_bytes(random, 4))};
    }
    const DsseEnvelope written{
        std::string(in_toto_payload_type), write_statement(statement), {{awkward_text(), random_bytes(random, 70)}}};
    const TextBuffer text = write_envelope(written);
    const DsseEnvelope read = parse_envelope({text.view().begin(), text.view().end()});
    ASSERT_EQ(write_envelope(read).view(), text.view());
    ASSERT_EQ(write_statement(parse_statement(read)), written.payload);
    ASSERT_EQ(parse_statement(read).meta, statement.meta);
  }
}

TEST_F(Properties, SignatureFilesReadBackWhateverTheirFirstAndLastBytes) {
  for (const std::string_view start : {"\xff\xfe", "\xef\xbb\xbf", "AA", "\n\n"}) {
    for (const size_t size : {2420, 3309, 4627}) {
      Bytes signature = random_bytes(random, size);
      std::ranges::copy(start, signature.begin());
      signature.back() = '\n';
      for (const bool base64 : {false, true}) {
        EXPECT_EQ(decode_signature_file(as_bytes(encode_signature_file(signature, base64))), signature);
      }
    }
  }
}

TEST_F(Properties, Base64HasOneSpelling) {
  Bytes bytes;
  for (const char* good : {"", "eA==", "eHk=", "eHl6"}) EXPECT_TRUE(from_base64(good, bytes)) << good;
  for (const char* bad :
       {"eA", "eB==", "eHl=", "e===", "eA==eA==", "eA=A", "    eHl6", "eHl6\n\n\n\n", "eHl6----", "eH_6"}) {
    EXPECT_FALSE(from_base64(bad, bytes)) << bad;
  }
}

TEST_F(Properties, NamesStayBelowTheRoot) {
  EXPECT_EQ(tidy_name("./a//b/./c/"), "a/b/c");
  for (const char* good : {"a", "..a", "a../b", "a/..b"}) EXPECT_TRUE(stays_below_root(tidy_name(good))) << good;
  for (const char* bad : {"", ".", "//a", "./..", "a/../b", "a/.././"})
    EXPECT_FALSE(stays_below_root(tidy_name(bad))) << bad;
}

TEST_F(Properties, ChunksHoldEveryLineOnce) {
  for (size_t round = 0; round < 60; ++round) {
    std::string text;
    for (int line = 0; line < 300; ++line) {
      text += std::string(random() % 50 == 0 ? random() % 300000 : random() % (round % 2 == 0 ? 4 : 5000), 'x') + '\n';
    }
    text.resize(text.size() - round % 3);
    for (const auto reading : {LineReader::Reading::Serial, LineReader::Reading::Parallel}) {
      ASSERT_TRUE(reader_splits_plainly(text, 1 + round * round / 9, reading, {round % 4 / 2, round % 4 + 1})) << round;
    }
  }
}

TEST_F(Properties, NoChangeToAMessageKeyContextOrSignatureVerifies) {
  const auto backend = cpu::open(cpu::fastest_path());
  Batcher batcher(cpu::fastest_path().kernels.absorber);
  for (size_t round = 0; round < 300; ++round) {
    const Algorithm& algorithm = algorithms()[round % 5];
    Key key = complete_key(algorithm, random_bytes(random, algorithm.seed_size), {});
    Bytes message = random_bytes(random, 1 + random() % 4000);
    Bytes context = random_bytes(random, algorithm.has_modes() ? 1 + random() % 255 : 0);
    const auto add = [&](ByteView signature) {
      return batcher.add(key, {MessageForm::Whole, mldsa::MessageHeader(context, nullptr).view(), message}, signature);
    };
    batcher.clear();
    const Ticket made = add({});
    batcher.sign(*backend, {.deterministic = algorithm.has_modes()});
    Bytes signature = joined(batcher.signature(made), {});

    batcher.clear();
    std::vector<Ticket> changed;
    for (Bytes* part : {&message, &key.public_key, &context, &signature}) {
      if (part->empty()) continue;
      uint8_t& byte = (*part)[random() % part->size()];
      const uint8_t kept = std::exchange(byte, byte ^ 1 << random() % 8);
      changed.push_back(add(signature));
      byte = kept;
    }
    const Ticket unchanged = add(signature);
    batcher.verify(*backend);
    ASSERT_TRUE(batcher.valid(unchanged)) << round;
    for (const Ticket ticket : changed) ASSERT_FALSE(batcher.valid(ticket)) << round << " " << ticket.index;
  }
}

}  // namespace
}  // namespace pqsign::test
