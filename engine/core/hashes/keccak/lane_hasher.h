// SHAKE256 of many messages of any lengths, several at a time in the lanes of one core.
#pragma once

#include "engine/core/hashes/keccak/sponge.h"

namespace pqsign::keccak {

constexpr int max_lanes = 8;

// One instruction set's way to absorb whole blocks.
struct Absorber {
  int lanes;
  // Absorbs `blocks` blocks from data[i] into lane i, for every lane. Word w of lane i is states[w * lanes + i].
  void (*absorb)(uint64_t* states, const uint8_t* const* data, size_t blocks);
  // The same for a lone state, which is faster than one busy lane among idle ones.
  void (*absorb_one)(uint64_t* state, const uint8_t* const* data, size_t blocks);
};

extern const Absorber portable_absorber;
extern const Absorber avx2_absorber;    // on x86-64 only
extern const Absorber avx512_absorber;  // on x86-64 only

// If Lane's words are vectors, each of their lanes holds the same state.
template <class Lane>
void absorb_one(uint64_t* state, const uint8_t* const* data, size_t blocks) {
  typename Lane::Word words[state_words];
  for (int w = 0; w < state_words; ++w) words[w] = Lane::splat_word(state[w]);
  for (const uint8_t* block = *data; blocks > 0; --blocks, block += shake256_rate) {
    PQ_UNROLL
    for (size_t w = 0; w < shake256_rate / 8; ++w) {
      uint64_t word = 0;
      __builtin_memcpy(&word, block + 8 * w, 8);
      words[w] = Lane::xor2(words[w], Lane::splat_word(word));
    }
    permute<Lane>(words);
  }
  for (int w = 0; w < state_words; ++w) __builtin_memcpy(&state[w], &words[w], 8);
}

// The messages to hash. Each is worked on in one lane, below max_lanes, from start() to finish().
class Messages {
 public:
  // Puts the next message into the lane. False if none is left.
  virtual bool start(int lane) = 0;
  // The next piece of the lane's message, valid until the next call for that lane. Empty at the end.
  virtual ByteView read(int lane) = 0;
  // The state after padding and the last permutation: it begins with the first 136 bytes of output.
  virtual void finish(int lane, ByteView state) = 0;

 protected:
  ~Messages() = default;
};

// A lane takes the next message as soon as its own has ended.
void hash_in_lanes(const Absorber& absorber, Messages& messages);

// Hashes messages 0 to count - 1 that are in memory. `parts(i)` returns an array of the pieces of message i, and
// `done(i, state)` receives its result.
template <class Parts, class Done>
void hash_in_lanes(const Absorber& absorber, size_t count, Parts parts, Done done) {
  class InMemory final : public Messages {
   public:
    InMemory(size_t count, Parts& parts, Done& done) : count_(count), parts_(parts), done_(done) {}

    bool start(int lane) override {
      if (next_ == count_) return false;
      lanes_[lane] = {next_, parts_(next_), 0};
      ++next_;
      return true;
    }

    ByteView read(int lane) override {
      for (Lane& at = lanes_[lane]; at.piece < at.pieces.size();) {
        const ByteView piece = at.pieces[at.piece++];
        if (!piece.empty()) return piece;
      }
      return {};
    }

    void finish(int lane, ByteView state) override { done_(lanes_[lane].index, state); }

   private:
    struct Lane {
      size_t index;
      std::invoke_result_t<Parts, size_t> pieces;
      size_t piece;
    };

    size_t count_;
    size_t next_ = 0;
    Parts& parts_;
    Done& done_;
    std::array<Lane, max_lanes> lanes_{};
  } messages(count, parts, done);
  hash_in_lanes(absorber, messages);
}

}  // namespace pqsign::keccak
