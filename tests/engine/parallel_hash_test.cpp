#include "engine/core/hashes/keccak/parallel_hash.h"

#include "engine/core/base/error.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/parallel_digest.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

constexpr size_t parallel_block = keccak::ParallelHash::usual_block_size;

// Byte i is i mod 251.
Bytes pattern_of(size_t size) {
  Bytes bytes(size);
  for (size_t i = 0; i < size; ++i) bytes[i] = i % 251;
  return bytes;
}

Digest digest_on_threads(ByteView message, unsigned threads) {
  return parallel_digest(cpu::fastest_path().absorber, threads, message.size(), [&](uint64_t offset, ByteSpan part) {
    std::ranges::copy(message.subspan(offset, part.size()), part.begin());
  });
}

TEST(ParallelHash, GivesTheVectorsInEveryLaneWidthAndOnThreads) {
  NEEDS_VECTORS();
  for (const Case& vector : load_cases("sha3/parallelhash.jsonl")) {
    const bool usual = vector.contains("pattern_bytes");
    const Bytes message = usual ? pattern_of(std::stoul(vector.at("pattern_bytes"))) : vector.bytes("message");
    const Bytes expected = vector.bytes("digest");
    for (const cpu::Path& path : cpu::paths()) {
      if (!path.supported) continue;
      keccak::ParallelHash hash(path.absorber, std::stoul(vector.at("block")), vector.bytes("customization"));
      hash.absorb(message);
      Bytes digest(expected.size());
      hash.finish(digest);
      EXPECT_EQ(digest, expected) << vector.at("id") << " on " << path.name;
    }
    if (!usual) continue;
    EXPECT_EQ(as_text(digest_on_threads(message, 3).view()), as_text(expected)) << vector.at("id");
  }
}

// The same function on libcrypto's Keccak alone, whose KECCAK-KMAC-256 is the sponge of cSHAKE256. The encodings are
// written out for messages of under 256 blocks.
Bytes parallel_hash_by_libcrypto(ByteView message) {
  Bytes input = joined(from_hex("01880160"), as_bytes("ParallelHash"));
  append(input, from_hex("0100"));
  input.resize(136);
  append(input, from_hex("03010000"));
  uint8_t blocks = 0;
  for (; !message.empty(); ++blocks) {
    const ByteView block = message.first(std::min(message.size(), parallel_block));
    append(input, Hasher().digest(*find_digest("shake256"), block).view());
    message = message.subspan(block.size());
  }
  input.push_back(blocks);
  append(input, from_hex("01020002"));
  const DigestAlgorithm cshake256{"cshake256", "KECCAK-KMAC-256", 64, 0};
  return joined(Hasher().digest(cshake256, input).view(), {});
}

TEST(ParallelHash, AgreesWithLibcryptoAroundEachBlockBoundary) {
  constexpr size_t most_blocks = 66;  // past what one thread takes at a time
  const Bytes pattern = pattern_of(most_blocks * parallel_block + 1);
  std::mt19937 random(1);
  Hasher hasher(cpu::fastest_path().absorber);
  for (size_t blocks = 0; blocks <= most_blocks; ++blocks) {
    for (size_t size = std::max<size_t>(blocks * parallel_block, 1) - 1; size <= blocks * parallel_block + 1; ++size) {
      const ByteView message = ByteView(pattern).first(size);
      const Bytes expected = parallel_hash_by_libcrypto(message);
      hasher.start(parallelhash256());
      for (ByteView rest = message; !rest.empty();) {
        const ByteView piece = rest.first(std::min<size_t>(rest.size(), random() % (20 * parallel_block)));
        hasher.update(piece);
        rest = rest.subspan(piece.size());
      }
      ASSERT_EQ(as_text(hasher.finish().view()), as_text(expected)) << size;
      ASSERT_EQ(as_text(digest_on_threads(message, 2).view()), as_text(expected)) << size;
    }
  }
}

TEST(ParallelHash, AHasherGoesBackToOtherDigests) {
  const DigestAlgorithm& sha256 = *find_digest("sha256");
  Hasher hasher;
  const Digest before = hasher.digest(sha256, as_bytes("abc"));
  hasher.digest(*find_digest("parallelhash256"), as_bytes("abc"));
  EXPECT_EQ(hasher.digest(sha256, as_bytes("abc")), before);
}

TEST(ParallelHash, AReadThatFailsEndsIt) {
  const auto read = [](uint64_t offset, ByteSpan /*part*/) {
    if (offset >= 100 * parallel_block) throw InputError("cut short");
  };
  EXPECT_THROW(parallel_digest(cpu::fastest_path().absorber, 4, uint64_t{1} << 50, read), InputError);
}

}  // namespace
}  // namespace pqsign::test
