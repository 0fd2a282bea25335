// PRF, F, H and T of the SHAKE sets (FIPS 205, section 11.1), for nodes of N bytes. operations.h says what each member
// is for.
#pragma once

#include "engine/schemes/slhdsa/lanes/words.h"
#include "engine/schemes/slhdsa/task.h"

namespace pqsign::slhdsa {

template <class W>
PQ_OUTLINE void permute_in_memory(typename W::Keccak::Word* state) {
  typename W::Keccak::Word own[keccak::state_words];
  copy_words<keccak::state_words>(state, own);
  keccak::permute<typename W::Keccak>(own);
  copy_words<keccak::state_words>(own, state);
}

template <class W, int N>
class ShakeHashes {
  using Keccak = typename W::Keccak;
  using StateWord = typename Keccak::Word;
  static constexpr int node_words = N / 8;
  static constexpr int head_words = node_words + 4;  // PK.seed and ADRS
  static constexpr int rate_words = keccak::shake256_rate / 8;
  static constexpr uint64_t final_pad_word = uint64_t{keccak::final_pad_bit} << 56;

 public:
  using Scalar = uint64_t;
  using Word = typename W::U64;
  static constexpr int n = N;

  struct Node {
    Word words[node_words];
  };

  PQ_INLINE static Scalar from_memory(Scalar word) { return word; }

  PQ_INLINE void set_key(int lane, const HashKey& key) {
    PQ_UNROLL
    for (int i = 0; i < node_words; ++i) set_lane(pk_seed_[i], lane, load_word<Scalar>(key.pk_seed + 8 * i));
  }

  PQ_OUTLINE_ON_CPU Node chain(const BasicAddress<Word>& address, Node node, Word steps, uint32_t most_steps) const {
    StateWord head[head_words];
    put_head(address, head);
    PQ_NO_UNROLL
    for (uint64_t step = 0; step < most_steps; ++step) {
      StateWord state[keccak::state_words] = {};
      PQ_UNROLL
      for (int i = 0; i < head_words; ++i) state[i] = head[i];
      state[head_words - 1] = StateWord(Word(head[head_words - 1]) + (step << 56));  // the last byte of ADRS
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) state[head_words + i] = StateWord(node.words[i]);
      state[head_words + node_words] = Keccak::splat_word(keccak::shake_suffix);
      state[rate_words - 1] = Keccak::splat_word(final_pad_word);
      permute_with_ends_apart(state);
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) node.words[i] = step < steps ? Word(state[i]) : node.words[i];
    }
    return node;
  }

  class Digest {
   public:
    PQ_INLINE Digest(const ShakeHashes& hashes, const BasicAddress<Word>& address) {
      hashes.put_head(address, state_);
      PQ_UNROLL
      for (int i = head_words; i < keccak::state_words; ++i) state_[i] = StateWord{};
    }

    PQ_INLINE void absorb(const Node& node) {
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) {
        state_[used_++] ^= StateWord(node.words[i]);
        if (used_ == rate_words) end_block();
      }
    }

    PQ_INLINE Node finish() {
      state_[used_] ^= Keccak::splat_word(keccak::shake_suffix);
      state_[rate_words - 1] ^= Keccak::splat_word(final_pad_word);
      end_block();
      Node node;
      PQ_UNROLL
      for (int i = 0; i < node_words; ++i) node.words[i] = Word(state_[i]);
      return node;
    }

   private:
    PQ_INLINE void end_block() {
      permute_in_memory<W>(state_);
      used_ = 0;
    }

    StateWord state_[keccak::state_words];
    int used_ = head_words;
  };

 private:
  PQ_INLINE void put_head(const BasicAddress<Word>& address, StateWord* state) const {
    const auto big_endian = [](Word first, Word second) PQ_INLINE_LAMBDA {
      return StateWord(reverse_four_bytes(first) | reverse_four_bytes(second) << 32);
    };
    PQ_UNROLL
    for (int i = 0; i < node_words; ++i) state[i] = StateWord(pk_seed_[i]);
    state[node_words] = big_endian(address.layer, Word{});
    state[node_words + 1] = big_endian(address.tree_high, address.tree_low);
    state[node_words + 2] = big_endian(address.type, address.key_pair);
    state[node_words + 3] = big_endian(address.chain_or_height, address.hash_or_index);
  }

  // With the first and last rounds outside the loop, the compiler skips the words of the input that are zero, and
  // those of the output that are not read.
  PQ_INLINE static void permute_with_ends_apart(StateWord* state) {
    static constexpr std::array<uint64_t, keccak::rounds> constants = keccak::round_constants();
    using Round = keccak::Round<Keccak>;
    StateWord other[keccak::state_words];
    Round::apply(state, other, constants[0]);
    PQ_NO_UNROLL
    for (int round = 1; round < keccak::rounds - 1; round += 2) {
      Round::apply(other, state, constants[round]);
      Round::apply(state, other, constants[round + 1]);
    }
    Round::apply(other, state, constants[keccak::rounds - 1]);
  }

  Word pk_seed_[node_words];
};

}  // namespace pqsign::slhdsa
