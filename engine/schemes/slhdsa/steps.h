// Key generation, signing and verification, cut into steps. The tasks of a step are independent of each other, and a
// single signature has enough of them to fill many cores. plan.cpp puts the steps in order.
//
// Signing builds each XMSS tree whole. That gives every root at once, so no layer waits for the one below it.
#pragma once

#include "engine/schemes/slhdsa/hashed_message.h"
#include "engine/schemes/slhdsa/lanes/words.h"
#include "engine/schemes/slhdsa/task.h"

namespace pqsign::slhdsa {

// One signature, or one key to generate.
struct Entry {
  HashKey key;
  HashedMessage message;
  const uint8_t* trees[max_d];  // for signing: the nodes of each layer's XMSS tree
};

// An XMSS tree to build.
struct TreeOrder {
  uint32_t entry;
  uint32_t layer;
};

// Trees of one height lie side by side, a level at a time, from the roots down. So siblings are adjacent, and within
// its level a node's place is the index in its address.
PQ_INLINE constexpr size_t nodes_above(uint32_t trees, uint32_t depth) { return trees * ((size_t{1} << depth) - 1); }

PQ_INLINE constexpr size_t xmss_tree_size(const Parameters& p) { return nodes_above(1, p.h_prime + 1) * p.n; }

// A FORS tree is too large to keep. Signing keeps the levels from this height up, and computes the few lower nodes of
// its path a second time.
PQ_INLINE constexpr uint32_t subtree_height(const Parameters& p) { return p.a / 2; }

PQ_INLINE constexpr size_t fors_tops_size(const Parameters& p) {
  return nodes_above(p.k, p.a - subtree_height(p) + 1) * p.n;
}

// Where an entry's leaf of one layer is (Algorithms 12 and 13).
struct Position {
  TreeAddress at;
  uint32_t leaf;
};

PQ_INLINE Position position(const Parameters& p, const HashedMessage& message, uint32_t layer) {
  if (layer == 0) return {{0, message.idx_tree}, message.idx_leaf};
  const uint64_t below = message.idx_tree >> (layer - 1) * p.h_prime;
  return {{layer, below >> p.h_prime}, static_cast<uint32_t>(below) & ((1U << p.h_prime) - 1)};
}

// The arrays of some entries, in the memory of the machine that runs their steps. Unused ones are null.
struct Workspace {
  Parameters p;
  const Entry* entries;

  const TreeOrder* orders;
  uint8_t* trees;  // for each order, xmss_tree_size()

  // For each entry:
  uint8_t* fors;  // the highest levels of its FORS trees
  size_t fors_size;
  uint8_t* node;         // the FORS public key, and in verifying each later leaf and root
  uint8_t* chain_ends;   // len nodes
  uint8_t* made;         // a signature; or, in generating, PK.root
  const uint8_t* given;  // a signature to verify
  uint8_t* verdicts;
};

struct Step {
  enum Kind : uint32_t {
    // For each tree to build:
    XmssLeaves,
    XmssParents,  // at the height `level`
    // For each key to generate:
    PublicRoots,
    // For each signature to make:
    Randomizers,
    ForsSubtrees,  // of the height `level`
    ForsParents,   // at the height `level`
    ForsSecrets,
    ForsLowPaths,  // at the height `level`
    ForsHighPaths,
    WotsSignatures,
    XmssPaths,
    // For each signature to make or to verify:
    ForsPublicKeys,
    // For each signature to verify; the three after ForsClimbs are for the layer `level`:
    ForsLeaves,
    ForsClimbs,
    ChainEnds,
    WotsPublicKeys,
    XmssClimbs,
    Verdicts,
  };

  Workspace space;
  Kind kind;
  uint32_t level;
  Operation operation;
  uint32_t tasks_each;  // for one tree or entry
  uint32_t tasks;

  Step(const Workspace& workspace, Kind which, size_t owners, uint32_t at_level = 0);

  PQ_OUTLINE Task task(uint32_t index) const {
    const uint32_t owner = index / tasks_each;
    const uint32_t i = index % tasks_each;
    if (kind <= XmssParents) return building_task(owner, i);
    return kind <= ForsPublicKeys ? signing_task(owner, i) : verifying_task(owner, i);
  }

 private:
  PQ_INLINE Task building_task(uint32_t order, uint32_t i) const {
    const Parameters& p = space.p;
    const Entry& entry = space.entries[space.orders[order].entry];
    const TreeAddress at = position(p, entry.message, space.orders[order].layer).at;
    uint8_t* tree = space.trees + order * xmss_tree_size(p);
    uint8_t* out = tree + xmss_node(level, i);
    if (kind == XmssLeaves) return {.key = &entry.key, .address = at.with(WotsPk, i), .out = out};
    return {&entry.key, at.with(Tree, 0, level, i), 2, tree + xmss_node(level - 1, 2 * i), nullptr, out};
  }

  PQ_INLINE Task signing_task(uint32_t owner, uint32_t i) const {
    const Parameters& p = space.p;
    const Entry& entry = space.entries[owner];
    const size_t signature = size_t{owner} * p.signature_size();
    const size_t fors = owner * space.fors_size;
    Task task{.key = &entry.key};
    switch (kind) {
      case PublicRoots: return {.in = entry.trees[p.d - 1], .out = space.made + owner * p.n};
      case Randomizers: return {.in = entry.message.r, .out = space.made + signature};
      case ForsParents:
        task.count = 2;
        task.in = space.fors + fors + fors_node(level - 1, 2 * i);
        [[fallthrough]];
      case ForsSubtrees:
        task.address = fors_address(entry, level, i);
        task.out = space.fors + fors + fors_node(level, i);
        return task;
      case ForsSecrets:
        task.address = fors_address(entry, 0, fors_leaf(entry, i));
        task.out = space.made + signature + p.fors_offset(i);
        return task;
      case ForsLowPaths:
        task.address = fors_address(entry, level, fors_leaf(entry, i) >> level ^ 1);
        task.out = space.made + signature + p.fors_offset(i) + (1 + level) * p.n;
        return task;
      case ForsHighPaths: {
        const uint32_t tree = i % p.k;
        const uint32_t z = subtree_height(p) + i / p.k;
        return {.in = space.fors + fors + fors_node(z, fors_leaf(entry, tree) >> z ^ 1),
                .out = space.made + signature + p.fors_offset(tree) + (1 + z) * p.n};
      }
      case WotsSignatures: {
        const uint32_t layer = i / p.len();
        const uint32_t chain = i % p.len();
        const Position own = position(p, entry.message, layer);
        task.address = own.at.with(WotsHash, own.leaf, chain);
        task.count = wots_digit(layer == 0 ? space.node + owner * p.n : entry.trees[layer - 1], chain);
        task.out = space.made + signature + p.xmss_offset(layer) + chain * p.n;
        return task;
      }
      case XmssPaths: {
        const uint32_t layer = i / p.h_prime;
        const uint32_t z = i % p.h_prime;
        return {.in = entry.trees[layer] + xmss_node(z, position(p, entry.message, layer).leaf >> z ^ 1),
                .out = space.made + signature + p.xmss_offset(layer) + (p.len() + z) * p.n};
      }
      default:
        task.address = position(p, entry.message, 0).at.with(ForsRoots, entry.message.idx_leaf);
        task.count = p.k;
        task.in = space.fors + fors;
        task.out = space.node + owner * p.n;
        return task;
    }
  }

  PQ_INLINE Task verifying_task(uint32_t owner, uint32_t i) const {
    const Parameters& p = space.p;
    const Entry& entry = space.entries[owner];
    const uint8_t* signature = space.given + size_t{owner} * p.signature_size();
    if (kind == ForsLeaves || kind == ForsClimbs) {
      const Address address = fors_address(entry, 0, fors_leaf(entry, i));
      const uint8_t* secret = signature + p.fors_offset(i);
      uint8_t* root = space.fors + owner * space.fors_size + i * p.n;
      if (kind == ForsLeaves) return {&entry.key, address, 1, secret, nullptr, root};
      return {&entry.key, address, p.a, root, secret + p.n, root};
    }

    const Position own = position(p, entry.message, level);
    const uint8_t* xmss = signature + p.xmss_offset(level);
    uint8_t* node = space.node + owner * p.n;
    uint8_t* ends = space.chain_ends + size_t{owner} * p.len() * p.n;
    switch (kind) {
      case ChainEnds: {
        const uint32_t digit = wots_digit(node, i);
        const Address address = own.at.with(WotsHash, own.leaf, i, digit);
        return {&entry.key, address, w - 1 - digit, xmss + i * p.n, nullptr, ends + i * p.n};
      }
      case WotsPublicKeys: return {&entry.key, own.at.with(WotsPk, own.leaf), p.len(), ends, nullptr, node};
      case XmssClimbs:
        return {&entry.key, own.at.with(Tree, 0, 0, own.leaf), p.h_prime, node, xmss + p.len() * p.n, node};
      default: return {.in = node, .path = entry.key.pk_root, .out = space.verdicts + owner};
    }
  }

  // The offsets of the nodes of height z and that index.
  PQ_INLINE size_t xmss_node(uint32_t z, uint32_t index) const {
    return (nodes_above(1, space.p.h_prime - z) + index) * space.p.n;
  }

  PQ_INLINE size_t fors_node(uint32_t z, uint32_t index) const {
    return (nodes_above(space.p.k, space.p.a - z) + index) * space.p.n;
  }

  PQ_INLINE static Address fors_address(const Entry& entry, uint32_t z, uint32_t index) {
    return TreeAddress{0, entry.message.idx_tree}.with(ForsTree, entry.message.idx_leaf, z, index);
  }

  // The leaf that a message chooses in one FORS tree, counted over all the trees: that digit of md, after the tree.
  PQ_INLINE uint32_t fors_leaf(const Entry& entry, uint32_t tree) const {
    uint32_t leaf = tree;
    PQ_NO_UNROLL
    for (uint32_t bit = tree * space.p.a; bit < (tree + 1) * space.p.a; ++bit) {
      leaf = leaf << 1 | (entry.message.md[bit / 8] >> (7 - bit % 8) & 1);
    }
    return leaf;
  }

  // Digit i of a node and its checksum (Algorithm 7, lines 1 to 7).
  PQ_INLINE uint32_t wots_digit(const uint8_t* node, uint32_t i) const {
    const Parameters& p = space.p;
    if (i < p.len1()) return node[i / 2] >> (i % 2 == 0 ? lg_w : 0) & (w - 1);
    uint32_t csum = p.len1() * (w - 1);
    PQ_NO_UNROLL
    for (uint32_t j = 0; j < p.n; ++j) csum -= (node[j] >> lg_w) + (node[j] & (w - 1));
    return csum >> lg_w * (p.len() - 1 - i) & (w - 1);
  }
};

}  // namespace pqsign::slhdsa
