// As many sponges as lane type L has room for, run in step.
#pragma once

#include <cstring>

#include "engine/core/hashes/keccak/lane_hasher.h"

namespace pqsign::keccak {

template <class L>
class LaneSponges {
  using Word = typename L::Word;
  static constexpr int lanes = L::sponges;

 public:
  // squeeze() writes whole vectors, so it may write this many bytes past a block.
  static constexpr int overrun = sizeof(Word);

  void clear() {
    PQ_UNROLL
    for (Word& word : state_) word = Word{};
  }

  // Gives a cleared lane a whole input: `SeedSize` bytes of seed, a multiple of 8, then `TailSize` bytes of tail.
  template <int Rate, int SeedSize, int TailSize, uint8_t Suffix = shake_suffix>
  void start(int lane, const uint8_t* seed, uint64_t tail) {
    PQ_UNROLL
    for (int w = 0; w < SeedSize / 8; ++w) std::memcpy(place(lane, w), seed + 8 * w, 8);
    tail |= uint64_t{Suffix} << 8 * TailSize;
    std::memcpy(place(lane, SeedSize / 8), &tail, 8);
    place(lane, Rate / 8 - 1)[7] |= final_pad_bit;
  }

  // Permutes, and writes each lane's next block to out + lane * stride.
  template <int Rate>
  void squeeze(uint8_t* out, size_t stride) {
    permute_state(state_);
    copy_out<Rate>(out, stride);
  }

  // Absorbs padded SHAKE256 or SHA3-256 input from in + lane * stride.
  void absorb(const uint8_t* in, size_t stride, size_t blocks) {
    const uint8_t* data[lanes];
    for (int lane = 0; lane < lanes; ++lane) data[lane] = in + lane * stride;
    absorb_blocks(reinterpret_cast<uint64_t*>(state_), data, blocks);
  }

  // Writes the first `Size` bytes of each state.
  template <int Size>
  void copy_out(uint8_t* out, size_t stride) const {
    PQ_UNROLL
    for (int first = 0; first < Size / 8; first += lanes) {
      Word square[lanes];
      PQ_UNROLL
      for (int w = 0; w < lanes; ++w) square[w] = state_[first + w];
      L::transpose(square);
      PQ_UNROLL
      for (int lane = 0; lane < lanes; ++lane)
        std::memcpy(out + lane * stride + 8 * first, &square[lane], sizeof(Word));
    }
  }

  // See Absorber::absorb.
  static void absorb_blocks(uint64_t* states, const uint8_t* const* data, size_t blocks) {
    constexpr int last = shake256_rate / 8 - 1;
    auto* state = reinterpret_cast<Word*>(states);
    for (size_t at = 0; at < blocks * shake256_rate; at += shake256_rate) {
      PQ_UNROLL
      for (int first = 0; first < last; first += lanes) {
        Word square[lanes];
        PQ_UNROLL
        for (int lane = 0; lane < lanes; ++lane) std::memcpy(&square[lane], data[lane] + at + 8 * first, sizeof(Word));
        L::transpose(square);
        PQ_UNROLL
        for (int w = 0; w < lanes; ++w) state[first + w] ^= square[w];
      }
      Word ends{};
      PQ_UNROLL
      for (int lane = 0; lane < lanes; ++lane) {
        int64_t end = 0;
        std::memcpy(&end, data[lane] + at + 8 * last, 8);
        ends[lane] = end;
      }
      state[last] ^= ends;
      permute_state(state);
    }
  }

  static constexpr Absorber absorber() {
    if constexpr (requires { typename L::Narrow; }) {
      return {lanes, absorb_blocks, absorb_one<typename L::Narrow>};
    } else {
      return {lanes, absorb_blocks, absorb_one<Alone>};
    }
  }

 private:
  // A type of this instruction set's own, so that its scalar permutation is compiled with BMI and linked apart.
  struct Alone : OneLane {};

  __attribute__((noinline)) static void permute_state(Word* state) { permute<L>(state); }

  uint8_t* place(int lane, int w) { return reinterpret_cast<uint8_t*>(&state_[w]) + 8 * lane; }

  Word state_[state_words];
};

}  // namespace pqsign::keccak
