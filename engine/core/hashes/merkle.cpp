#include "engine/core/hashes/merkle.h"

#include <utility>

namespace pqsign::merkle {
namespace {

// They keep a leaf from passing for a node.
constexpr uint8_t leaf_prefix = 0;
constexpr uint8_t node_prefix = 1;

Digest node_hash(Hasher& hasher, const Digest& left, const Digest& right) {
  hasher.start(*left.algorithm);
  hasher.update({&node_prefix, 1});
  hasher.update(left.view());
  hasher.update(right.view());
  return hasher.finish();
}

// The leaves below each node of PATH(index, D[size]), from the leaf up (section 2.1.3.1).
std::vector<Leaves> siblings_of(uint64_t index, uint64_t size) {
  std::vector<Leaves> siblings;
  for (Leaves node{0, size}; node.end - node.first > 1;) {
    const uint64_t split = node.first + std::bit_floor(node.end - node.first - 1);
    const Leaves left{node.first, split};
    const Leaves right{split, node.end};
    siblings.push_back(index < split ? right : left);
    node = index < split ? left : right;
  }
  std::ranges::reverse(siblings);
  return siblings;
}

}  // namespace

void start_leaf(Hasher& hasher, const DigestAlgorithm& algorithm) {
  hasher.start(algorithm);
  hasher.update({&leaf_prefix, 1});
}

// A level at a time. A node at either end whose sibling lies outside the run is one of the results.
void RunHasher::hash(uint64_t first, std::span<const ByteView> leaves, std::vector<Subtree>& subtrees) {
  const size_t hash_size = algorithm_.size;
  const auto older = std::ssize(subtrees);
  level_.resize(std::max(level_.size(), leaves.size() * hash_size));
  parents_.resize(level_.size());
  hasher_.hash(leaf_prefix, leaves, level_);

  for (uint64_t size = 1, end = first + leaves.size(); first < end; size *= 2) {
    const uint64_t start = first;
    const auto hashes = [&](uint64_t leaf) { return ByteView(level_).subspan((leaf - start) / size * hash_size); };
    const auto keep = [&](uint64_t leaf) {
      Subtree& subtree = subtrees.emplace_back(Subtree{leaf, size, {&algorithm_}});
      std::ranges::copy(hashes(leaf).first(hash_size), subtree.hash.bytes.begin());
    };
    if ((first & size) != 0) keep(std::exchange(first, first + size));
    if ((end & size) != 0) keep(end -= size);

    const ByteView paired = hashes(first);
    pairs_.resize((end - first) / (2 * size));
    for (size_t i = 0; i < pairs_.size(); ++i) pairs_[i] = element(paired, i, 2 * hash_size);
    hasher_.hash(node_prefix, pairs_, parents_);
    level_.swap(parents_);
  }
  std::ranges::sort(subtrees.begin() + older, subtrees.end(), {}, &Subtree::first);
}

void Tree::append(Subtree subtree) {
  if (!peaks_.empty() && (peaks_.back().end() != subtree.first || peaks_.back().size < subtree.size)) {
    throw std::logic_error("a subtree is out of its place");
  }
  for (; !peaks_.empty() && peaks_.back().size == subtree.size; peaks_.pop_back()) {
    subtree = {peaks_.back().first, 2 * subtree.size, node_hash(hasher_, peaks_.back().hash, subtree.hash)};
  }
  peaks_.push_back(subtree);
}

Digest Tree::root() const {
  Digest root = peaks_.at(peaks_.size() - 1).hash;
  for (size_t i = peaks_.size() - 1; i-- > 0;) root = node_hash(hasher_, peaks_[i].hash, root);
  return root;
}

void RootHasher::add(const Tree& tree) {
  const size_t first = peaks_.size() / algorithm_.size;
  for (const Subtree& peak : tree.peaks()) append(peaks_, peak.hash.view());
  trees_.push_back({first, first + tree.peaks().size() - 1});
}

// In each round, the last two peaks of every tree become one.
std::vector<Digest> RootHasher::take_roots() {
  const size_t size = algorithm_.size;
  std::vector<ByteView> pairs;
  Bytes parents(trees_.size() * size);
  do {
    pairs.clear();
    for (const Waiting& tree : trees_) {
      if (tree.last > tree.first) pairs.push_back(ByteView(peaks_).subspan((tree.last - 1) * size, 2 * size));
    }
    hasher_.hash(node_prefix, pairs, parents);
    for (size_t done = 0; Waiting & tree : trees_) {
      if (tree.last > tree.first) std::copy_n(&parents[done++ * size], size, &peaks_[--tree.last * size]);
    }
  } while (!pairs.empty());

  std::vector<Digest> roots(trees_.size(), Digest{&algorithm_});
  for (size_t i = 0; i < roots.size(); ++i) std::copy_n(&peaks_[trees_[i].first * size], size, roots[i].bytes.begin());
  peaks_.clear();
  trees_.clear();
  return roots;
}

PathMaker::PathMaker(uint64_t index, uint64_t size)
    : index_(index), ranges_(siblings_of(index, size)), siblings_(ranges_.size()) {}

std::vector<uint64_t> PathMaker::cuts() const {
  std::vector<uint64_t> cuts = {index_ + 1};
  for (const Leaves& leaves : ranges_) cuts.push_back(leaves.end);
  std::ranges::sort(cuts);
  return cuts;
}

void PathMaker::append(const Subtree& subtree) {
  for (size_t i = 0; i < ranges_.size(); ++i) {
    if (ranges_[i].first <= subtree.first && subtree.first < ranges_[i].end) siblings_[i].append(subtree);
  }
}

std::vector<Digest> PathMaker::path() const {
  std::vector<Digest> path(siblings_.size());
  std::ranges::transform(siblings_, path.begin(), &Tree::root);
  return path;
}

std::optional<Digest> root_by_path(const DigestAlgorithm& algorithm, ByteView leaf, uint64_t index, uint64_t size,
                                   std::span<const Digest> path) {
  const std::vector<Leaves> siblings = siblings_of(index, size);
  if (index >= size || path.size() != siblings.size()) return std::nullopt;
  Hasher hasher;
  start_leaf(hasher, algorithm);
  hasher.update(leaf);
  Digest node = hasher.finish();
  for (size_t i = 0; i < path.size(); ++i) {
    node = siblings[i].first < index ? node_hash(hasher, path[i], node) : node_hash(hasher, node, path[i]);
  }
  return node;
}

}  // namespace pqsign::merkle
