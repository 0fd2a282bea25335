// PRF, F, H and T of the SHA2 sets (FIPS 205, section 11.2), for nodes of N bytes. operations.h says what each member
// is for.
#pragma once

#include "engine/schemes/slhdsa/lanes/sha2.h"
#include "engine/schemes/slhdsa/task.h"

namespace pqsign::slhdsa {

template <class W, int N>
class Sha2Hashes {
  static constexpr int node_words = N / 4;
  static constexpr int tree_bits = N == 16 ? 256 : 512;  // which hash serves for H and T

  // ADRSc is five words and a half, so the words of a message lie across those of a block.
  static constexpr int address_size = 22;
  static constexpr int address_words = 5;
  static constexpr uint32_t padding = 0x8000;

 public:
  using Scalar = uint32_t;
  using Word = typename W::U32;
  static constexpr int n = N;

  struct Node {
    Word words[node_words];
  };

  PQ_INLINE static Scalar from_memory(Scalar word) { return reverse_four_bytes(word); }

  PQ_INLINE void set_key(int lane, const HashKey& key) {
    PQ_UNROLL
    for (int i = 0; i < 8; ++i) set_lane(sha256_state_[i], lane, key.sha256_state[i]);
    PQ_UNROLL
    for (int i = 0; i < tree_bits / 32; ++i) {
      set_lane(tree_state_[i], lane, tree_bits == 256 ? key.sha256_state[i % 8] : key.sha512_state[i]);
    }
  }

  PQ_OUTLINE_ON_CPU Node chain(const BasicAddress<Word>& address, Node node, Word steps, uint32_t most_steps) const {
    Word head[address_words];
    put_address(address, head);
    PQ_NO_UNROLL
    for (uint32_t step = 0; step < most_steps; ++step) {
      Word block[16] = {};
      Word state[8];
      PQ_UNROLL
      for (int i = 0; i < 8; ++i) state[i] = sha256_state_[i];
      PQ_UNROLL
      for (int i = 0; i < address_words; ++i) block[i] = head[i];
      Word before = address.hash_or_index + step;
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) {
        block[address_words + i] = before << 16 | node.words[i] >> 16;
        before = node.words[i];
      }
      block[address_words + node_words] = before << 16 | padding;
      block[15] += 8 * (64 + address_size + N);
      sha2::Compression<Scalar, Word>::template apply<true>(state, block);
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) node.words[i] = step < steps ? state[i] : node.words[i];
    }
    return node;
  }

  class Digest {
    static constexpr int state_words = tree_bits / 32;
    static constexpr int block_words = 2 * state_words;
    static constexpr int length_words = block_words / 8;

   public:
    PQ_INLINE Digest(const Sha2Hashes& hashes, const BasicAddress<Word>& address) : before_(address.hash_or_index) {
      PQ_UNROLL
      for (int i = 0; i < state_words; ++i) state_[i] = hashes.tree_state_[i];
      put_address(address, block_);
    }

    PQ_INLINE void absorb(const Node& node) {
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) {
        block_[used_++] = before_ << 16 | node.words[i] >> 16;
        before_ = node.words[i];
        if (used_ == block_words) end_block();
      }
      size_ += N;
    }

    PQ_INLINE Node finish() {
      block_[used_++] = before_ << 16 | padding;
      if (used_ > block_words - length_words) {
        fill_with_zeros();
        end_block();
      }
      fill_with_zeros();
      block_[block_words - 1] += 8 * size_;
      end_block();
      Node node;
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) node.words[i] = state_[i];
      return node;
    }

   private:
    PQ_INLINE void fill_with_zeros() {
      PQ_NO_UNROLL
      for (int i = used_; i < block_words; ++i) block_[i] = Word{};
    }

    PQ_INLINE void end_block() {
      compress_sha2<W, tree_bits>(state_, block_);
      used_ = 0;
    }

    Word state_[state_words];
    Word block_[block_words];
    Word before_;  // its lower half begins the next word of the block
    int used_ = address_words;
    uint32_t size_ = 4 * block_words + address_size;
  };

 private:
  // All of ADRSc but its last two bytes.
  PQ_INLINE static void put_address(const BasicAddress<Word>& address, Word* block) {
    block[0] = address.layer << 24 | address.tree_high >> 8;
    block[1] = address.tree_high << 24 | address.tree_low >> 8;
    block[2] = address.tree_low << 24 | address.type << 16 | address.key_pair >> 16;
    block[3] = address.key_pair << 16 | address.chain_or_height >> 16;
    block[4] = address.chain_or_height << 16 | address.hash_or_index >> 16;
  }

  Word sha256_state_[8];
  Word tree_state_[tree_bits / 32];
};

}  // namespace pqsign::slhdsa
