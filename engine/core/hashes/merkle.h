// The Merkle tree of RFC 9162, section 2.1. Leaves count from 0.
#pragma once

#include <optional>

#include "engine/core/hashes/sha2/batch_hasher.h"

namespace pqsign::merkle {

struct Leaves {
  uint64_t first;
  uint64_t end;
};

// A node with a full complement of leaves: `size` is a power of two, and divides `first`.
struct Subtree {
  uint64_t first;
  uint64_t size;
  Digest hash;

  uint64_t end() const { return first + size; }
};

// Begins the hash of a leaf, whose bytes are then given to `hasher`.
void start_leaf(Hasher& hasher, const DigestAlgorithm& algorithm);

// Turns runs of leaves into subtrees. Each thread may take other runs, with a RunHasher of its own.
class RunHasher {
 public:
  RunHasher(const DigestAlgorithm& algorithm, const sha2::Kernels* kernels)
      : algorithm_(algorithm), hasher_(algorithm, kernels) {}

  // Appends the fewest subtrees that hold just these leaves, from left to right.
  void hash(uint64_t first, std::span<const ByteView> leaves, std::vector<Subtree>& subtrees);

 private:
  const DigestAlgorithm& algorithm_;
  sha2::BatchHasher hasher_;
  Bytes level_;
  Bytes parents_;
  std::vector<ByteView> pairs_;
};

// A tree that grows to the right. It keeps a hash for each 1 bit of its size.
class Tree {
 public:
  // Each begins where the one before it ended.
  void append(Subtree subtree);

  // Of a tree that has a leaf.
  Digest root() const;

  std::span<const Subtree> peaks() const { return peaks_; }

 private:
  std::vector<Subtree> peaks_;
  mutable Hasher hasher_;
};

// The roots of many trees at once, which can then share the lanes.
class RootHasher {
 public:
  RootHasher(const DigestAlgorithm& algorithm, const sha2::Kernels* kernels)
      : algorithm_(algorithm), hasher_(algorithm, kernels) {}

  // Of a tree that has a leaf, as it is now.
  void add(const Tree& tree);

  // In the order in which they were added. It then begins afresh.
  std::vector<Digest> take_roots();

 private:
  struct Waiting {
    size_t first;  // in peaks_
    size_t last;   // which holds the hash of all the peaks from there on
  };

  const DigestAlgorithm& algorithm_;
  sha2::BatchHasher hasher_;
  Bytes peaks_;
  std::vector<Waiting> trees_;
};

// Gathers the inclusion proof of leaf `index` in a tree of `size` leaves, from subtrees as they go by.
class PathMaker {
 public:
  PathMaker(uint64_t index, uint64_t size);

  // In rising order. No subtree may hold leaves on both sides of one of these.
  std::vector<uint64_t> cuts() const;

  void append(const Subtree& subtree);

  // From the leaf up, once all `size` leaves have gone by.
  std::vector<Digest> path() const;

 private:
  const uint64_t index_;
  const std::vector<Leaves> ranges_;  // one for each sibling
  std::vector<Tree> siblings_;
};

// The root that an inclusion proof leads to. Empty if the tree has no such leaf, or a path of another length to it.
std::optional<Digest> root_by_path(const DigestAlgorithm& algorithm, ByteView leaf, uint64_t index, uint64_t size,
                                   std::span<const Digest> path);

}  // namespace pqsign::merkle
