#include "engine/core/hashes/merkle.h"

#include <gtest/gtest.h>

#include <random>

#include "engine/device/cpu/cpu.h"

namespace pqsign::merkle {
namespace {

Digest prefixed_digest(const DigestAlgorithm& algorithm, uint8_t prefix, ByteView message) {
  return Hasher().digest(algorithm, joined({&prefix, 1}, message));
}

// MTH, as RFC 9162 defines it.
Digest root_by_definition(const DigestAlgorithm& algorithm, std::span<const ByteView> leaves) {
  if (leaves.size() == 1) return prefixed_digest(algorithm, 0, leaves[0]);
  const size_t split = std::bit_floor(leaves.size() - 1);
  const Digest left = root_by_definition(algorithm, leaves.first(split));
  const Digest right = root_by_definition(algorithm, leaves.subspan(split));
  return prefixed_digest(algorithm, 1, joined(left.view(), right.view()));
}

class MerkleTest : public testing::Test {
 protected:
  MerkleTest() { std::ranges::generate(noise_, std::ref(random_)); }

  ByteView message_of(size_t size) { return ByteView(noise_).subspan(random_() % 1000, size); }

  std::vector<ByteView> some_leaves(size_t count) {
    std::vector<ByteView> leaves(count);
    for (ByteView& leaf : leaves) leaf = message_of(8 + random_() % 200);
    return leaves;
  }

  // From runs that end at each of `cuts`, and at some other places.
  std::vector<Subtree> subtrees_of(std::span<const ByteView> leaves, const std::vector<uint64_t>& cuts) {
    std::vector<Subtree> subtrees;
    for (uint64_t first = 0, end = 0; first < leaves.size(); first = end) {
      end = std::min<uint64_t>(first + 1 + random_() % leaves.size(), *std::ranges::upper_bound(cuts, first));
      hasher_.hash(first, leaves.subspan(first, end - first), subtrees);
    }
    return subtrees;
  }

  std::mt19937 random_{9162};
  Bytes noise_ = Bytes(4000);
  const DigestAlgorithm& sha256_ = *find_digest("sha256");
  RunHasher hasher_{sha256_, cpu::fastest_path().sha2};
};

TEST_F(MerkleTest, LanesAgreeWithLibcryptoAtEveryLength) {
  std::vector<ByteView> messages(2200);
  for (size_t size = 0; size < messages.size(); ++size) messages[size] = message_of(size);
  std::ranges::shuffle(messages, random_);
  for (const cpu::Path& path : cpu::paths()) {
    if (!path.supported) continue;
    for (const char* name : {"sha256", "sha384", "sha512", "sha3_256"}) {
      const DigestAlgorithm& algorithm = *find_digest(name);
      Bytes expected;
      for (const ByteView message : messages) append(expected, prefixed_digest(algorithm, 7, message).view());
      Bytes digests(expected.size());
      sha2::BatchHasher(algorithm, path.sha2).hash(7, messages, digests);
      EXPECT_TRUE(digests == expected) << name << " on " << path.name;
    }
  }
}

TEST_F(MerkleTest, RootDoesNotDependOnTheRuns) {
  for (size_t size = 1; size <= 130; ++size) {
    const std::vector<ByteView> leaves = some_leaves(size);
    Tree tree;
    for (const Subtree& subtree : subtrees_of(leaves, {size})) tree.append(subtree);
    EXPECT_EQ(tree.root(), root_by_definition(sha256_, leaves)) << size;
  }
}

TEST_F(MerkleTest, PathLeadsToTheRootFromItsOwnLeafAndPlaceAlone) {
  for (size_t size = 1; size <= 34; ++size) {
    const std::vector<ByteView> leaves = some_leaves(size);
    const Digest root = root_by_definition(sha256_, leaves);
    for (size_t index = 0; index < size; ++index) {
      PathMaker maker(index, size);
      for (const Subtree& subtree : subtrees_of(leaves, maker.cuts())) maker.append(subtree);
      std::vector<Digest> path = maker.path();
      for (size_t claimed = 0; claimed <= size; ++claimed) {
        EXPECT_EQ(root_by_path(sha256_, leaves[index], claimed, size, path) == root, claimed == index);
      }
      EXPECT_NE(root_by_path(sha256_, leaves[index].subspan(1), index, size, path), root);
      path.push_back(root);
      EXPECT_FALSE(root_by_path(sha256_, leaves[index], index, size, path));
    }
  }
}

}  // namespace
}  // namespace pqsign::merkle
