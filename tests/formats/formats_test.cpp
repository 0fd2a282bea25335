// Seeded properties: what we write we read back, and no change to anything signed verifies.
#include <gtest/gtest.h>

#include "engine/core/scheme/message.h"
#include "engine/core/scheme/signature.h"
#include "engine/device/batcher.h"
#include "engine/device/cpu/cpu.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/raw/signature_file.h"
#include "formats/keys/key_list.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"
#include "formats/text/text.h"
#include "tests/support/algorithms.h"
#include "tests/support/split_lines.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class Properties : public testing::Test {
 protected:
  std::mt19937 random{7};
};

TEST_F(Properties, KeysReadBack) {
  for (const Algorithm* row : builtin_algorithms()) {
    const Algorithm& algorithm = *row;
    if (!algorithm.bound_to.empty()) continue;  // those have no PKCS#8
    const Bytes seed = random_bytes(random, algorithm.seed_size);
    const Key key = completed_key(algorithm, seed, {});
    SecretBytes text;
    append_pem(text, KeyKind::Private,
               encode_private_key(algorithm, algorithm.stores_seed() ? seed : joined(key.private_key, key.public_key)));
    append_pem(text, KeyKind::Public, encode_public_key({&algorithm, key.public_key}));
    const std::vector<KeyMember> objects = read_key_members(builtin_algorithms(), text);
    ASSERT_EQ(objects.size(), 2U);
    const PrivateKeyParts parts = decode_private_key(builtin_algorithms(), objects[0].der);
    EXPECT_EQ(parts.algorithm, &algorithm);
    EXPECT_EQ(completed_key(algorithm, parts.seed, parts.expanded, parts.public_key).private_key, key.private_key);
    EXPECT_EQ(as_text(decode_public_key(builtin_algorithms(), objects[1].der).key), as_text(key.public_key));
  }
}

TEST_F(Properties, SignatureFilesReadBackWhateverTheirFirstAndLastBytes) {
  for (const std::string_view start : {"\xff\xfe", "\xef\xbb\xbf", "AA", "\n\n"}) {
    for (const size_t size : {2420, 3309, 4627}) {
      Bytes signature = random_bytes(random, size);
      std::ranges::copy(start, signature.begin());
      signature.back() = '\n';
      for (const bool base64 : {false, true}) {
        EXPECT_EQ(decode_signature_file(builtin_algorithms(), as_bytes(encode_signature_file(signature, base64))),
                  signature);
      }
    }
  }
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
  Batcher batcher(cpu::fastest_path().absorber);
  for (size_t round = 0; round < 300; ++round) {
    const Algorithm& algorithm = *builtin_algorithms()[round % 5];
    Key key = completed_key(algorithm, random_bytes(random, algorithm.seed_size), {});
    Bytes message = random_bytes(random, 1 + random() % 4000);
    Bytes context = random_bytes(random, algorithm.modes.context.offered ? 1 + random() % 255 : 0);
    const auto add = [&](ByteView signature) {
      return batcher.add(key, Message::whole(message, {context}), signature);
    };
    batcher.clear();
    const Ticket made = add({});
    batcher.sign(*backend, {.deterministic = algorithm.modes.deterministic.offered});
    Bytes signature = joined(batcher.signature(made), {});

    batcher.clear();
    std::vector<Ticket> changed;
    for (Bytes* part : {&message, &key.public_key, &context, &signature}) {
      if (part->empty()) continue;
      uint8_t& byte = (*part)[random() % part->size()];
      const uint8_t kept = std::exchange(byte, byte ^ 1 << random() % 8);
      key.derived.clear();
      if (could_be_signature(algorithm, signature)) changed.push_back(add(signature));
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
