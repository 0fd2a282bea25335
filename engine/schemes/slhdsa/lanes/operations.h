// The operations of task.h, on one task in each lane. No branch or address depends on a node: secrets are only ever
// hashed, and a GPU keeps them in registers.
//
// `Hashes` is one family's functions for one n, under a key in each lane:
//   set_key(lane, key)
//   chain(address, node, steps, most_steps)   F, `steps` times in each lane, counting up the address's last field.
//                                             In: one step, or a field that stays below w. PRF is F of SK.seed.
//   Digest(hashes, address), absorb, finish   H or T, of public nodes
//   from_memory(word)                         between a word of a node and its bytes, either way
#pragma once

#include "engine/schemes/slhdsa/lanes/sha2_hashes.h"
#include "engine/schemes/slhdsa/lanes/shake_hashes.h"

namespace pqsign::slhdsa {

template <class Hashes>
class Operations {
  using Scalar = typename Hashes::Scalar;
  using Word = typename Hashes::Word;
  using Node = typename Hashes::Node;
  using Digest = typename Hashes::Digest;
  using Addresses = BasicAddress<Word>;
  static constexpr int n = Hashes::n;
  static constexpr int word_size = sizeof(Scalar);
  static constexpr int node_words = n / word_size;

 public:
  static constexpr int lanes = sizeof(Word) / word_size;

  template <Operation Which>
  PQ_INLINE static void perform(const Task* tasks) {
    Operations self(tasks);
    if constexpr (Which == Operation::WotsPublicKey) self.write(self.wots_public_key());
    if constexpr (Which == Operation::ForsNode) self.write(self.fors_node());
    if constexpr (Which == Operation::Chain) self.write(self.chain());
    if constexpr (Which == Operation::Compress) self.write(self.compress());
    if constexpr (Which == Operation::Climb) self.write(self.climb());
  }

 private:
  PQ_OUTLINE_ON_CPU explicit Operations(const Task* tasks) : tasks_(tasks) {
    PQ_NO_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      const Address& address = tasks[lane].address;
      hashes_.set_key(lane, *tasks[lane].key);
      set_lane<Scalar>(address_.layer, lane, address.layer);
      set_lane<Scalar>(address_.tree_high, lane, address.tree_high);
      set_lane<Scalar>(address_.tree_low, lane, address.tree_low);
      set_lane<Scalar>(address_.type, lane, address.type);
      set_lane<Scalar>(address_.key_pair, lane, address.key_pair);
      set_lane<Scalar>(address_.chain_or_height, lane, address.chain_or_height);
      set_lane<Scalar>(address_.hash_or_index, lane, address.hash_or_index);
    }
  }

  PQ_INLINE Node wots_public_key() const {
    constexpr uint32_t len = 8 * n / lg_w + len2;
    const Node sk_seed = read_sk_seed();
    Digest ends(hashes_, address_);
    Addresses at = address_;
    at.type = splat(WotsHash);
    PQ_NO_UNROLL
    for (uint32_t i = 0; i < len; ++i) {
      at.chain_or_height = splat(i);
      ends.absorb(walk(at, sk_seed, true, splat(w - 1), w - 1));
    }
    return ends.finish();
  }

  // Leaves are made from left to right, and a node waits at its height until its right sibling is complete.
  PQ_INLINE Node fors_node() const {
    const uint32_t height = tasks_[0].address.chain_or_height;
    const Node sk_seed = read_sk_seed();
    Node waiting[max_subtree_height + 1];
    Addresses at = address_;
    PQ_NO_UNROLL
    for (uint32_t leaf = 0; leaf < 1U << height; ++leaf) {
      at.chain_or_height = Word{};
      at.hash_or_index = (address_.hash_or_index << height) + leaf;
      Node node = walk(at, sk_seed, true, splat(1), 1);
      uint32_t z = 0;
      PQ_NO_UNROLL
      for (; (leaf >> z & 1) != 0; ++z) node = parent(at, waiting[z], node);
      waiting[z] = node;
    }
    return waiting[height];
  }

  PQ_INLINE Node chain() const {
    Word steps{};
    uint32_t most_steps = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      set_lane<Scalar>(steps, lane, tasks_[lane].count);
      if (tasks_[lane].count > most_steps) most_steps = tasks_[lane].count;
    }
    const bool from_seed = tasks_[0].in == nullptr;
    return walk(address_, from_seed ? read_sk_seed() : read(&Task::in, 0), from_seed, steps, most_steps);
  }

  PQ_INLINE Node compress() const {
    Digest digest(hashes_, address_);
    PQ_NO_UNROLL
    for (uint32_t i = 0; i < tasks_[0].count; ++i) digest.absorb(read(&Task::in, i));
    return digest.finish();
  }

  PQ_INLINE Node climb() const {
    Node node = read(&Task::in, 0);
    Addresses at = address_;
    PQ_NO_UNROLL
    for (uint32_t z = 0; z < tasks_[0].count; ++z) {
      Node sibling = read(&Task::path, z);
      const Word is_right = Word{} - (at.hash_or_index & 1);
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) {
        const Word swap = (node.words[i] ^ sibling.words[i]) & is_right;
        node.words[i] ^= swap;
        sibling.words[i] ^= swap;
      }
      node = parent(at, node, sibling);
    }
    return node;
  }

  // A chain from `node`. If that is SK.seed, the chain starts at the secret value that PRF makes of it. The two share
  // a loop so that a GPU kernel holds one copy of the hash function.
  PQ_INLINE Node walk(const Addresses& address, Node node, bool from_seed, Word steps, uint32_t most_steps) const {
    PQ_NO_UNROLL
    for (int turn = from_seed ? 0 : 1; turn < 2; ++turn) {
      const bool prf = turn == 0;
      Addresses at = address;
      if (prf) at.type = address.type == splat(WotsHash) ? splat(WotsPrf) : splat(ForsPrf);
      node = hashes_.chain(at, node, prf ? splat(1) : steps, prf ? 1 : most_steps);
    }
    return node;
  }

  // Moves `at` from either child up to the parent.
  PQ_OUTLINE_ON_CPU Node parent(Addresses& at, const Node& left, const Node& right) const {
    at.chain_or_height += 1;
    at.hash_or_index >>= 1;
    Digest digest(hashes_, at);
    digest.absorb(left);
    digest.absorb(right);
    return digest.finish();
  }

  PQ_INLINE static Word splat(Scalar value) { return Word{} + value; }

  PQ_INLINE static void read_lane(Node& node, int lane, const uint8_t* bytes) {
    PQ_UNROLL
    for (int i = 0; i < node_words; ++i) {
      set_lane(node.words[i], lane, Hashes::from_memory(load_word<Scalar>(bytes + i * word_size)));
    }
  }

  // Node `index` of each task's `in` or `path`.
  PQ_OUTLINE_ON_CPU Node read(const uint8_t* Task::*nodes, uint32_t index) const {
    Node node;
    PQ_NO_UNROLL
    for (int lane = 0; lane < lanes; ++lane) read_lane(node, lane, tasks_[lane].*nodes + index * n);
    return node;
  }

  PQ_OUTLINE_ON_CPU Node read_sk_seed() const {
    Node node;
    PQ_NO_UNROLL
    for (int lane = 0; lane < lanes; ++lane) read_lane(node, lane, tasks_[lane].key->sk_seed);
    return node;
  }

  PQ_OUTLINE_ON_CPU void write(const Node& node) const {
    PQ_NO_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) {
        store_word(tasks_[lane].out + i * word_size, Hashes::from_memory(get_lane<Scalar>(node.words[i], lane)));
      }
    }
  }

  Hashes hashes_;
  Addresses address_;
  const Task* tasks_;
};

// The two operations that hash nothing, on one task.
PQ_INLINE void copy_or_compare(Operation operation, const Task& task, uint32_t n) {
  uint64_t difference = 0;
  for (uint32_t at = 0; at < n; at += sizeof(uint64_t)) {
    const auto word = load_word<uint64_t>(task.in + at);
    if (operation == Operation::Copy) {
      store_word(task.out + at, word);
    } else {
      difference |= word ^ load_word<uint64_t>(task.path + at);
    }
  }
  if (operation == Operation::Compare) *task.out = difference == 0 ? 1 : 0;
}

// Table::of<Hashes>(), for the hash functions of a set.
template <class W, class Table>
auto for_hashes_of(const Parameters& p) {
  if (p.family == Family::Sha2) {
    if (p.n == 16) return Table::template of<Sha2Hashes<W, 16>>();
    if (p.n == 24) return Table::template of<Sha2Hashes<W, 24>>();
    return Table::template of<Sha2Hashes<W, 32>>();
  }
  if (p.n == 16) return Table::template of<ShakeHashes<W, 16>>();
  if (p.n == 24) return Table::template of<ShakeHashes<W, 24>>();
  return Table::template of<ShakeHashes<W, 32>>();
}

}  // namespace pqsign::slhdsa
