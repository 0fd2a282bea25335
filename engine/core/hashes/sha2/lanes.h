// FIPS 180-4, sections 6.2.2 and 6.4.2, over the vectors of a lane type.
#pragma once

#include <cstring>
#include <utility>

#include "engine/core/base/compiler.h"
#include "engine/core/hashes/sha2/constants.h"
#include "engine/core/hashes/sha2/kernels.h"

namespace pqsign::sha2 {

// The counts by which the four functions of section 4.1 rotate. The last of each small sigma's is a shift.
struct Sha256 {
  using Word = uint32_t;
  static constexpr int rounds = 64;
  static constexpr int big_sigma[2][3] = {{2, 13, 22}, {6, 11, 25}};
  static constexpr int small_sigma[2][3] = {{7, 18, 3}, {17, 19, 10}};
};

struct Sha512 {
  using Word = uint64_t;
  static constexpr int rounds = 80;
  static constexpr int big_sigma[2][3] = {{28, 34, 39}, {14, 18, 41}};
  static constexpr int small_sigma[2][3] = {{1, 8, 7}, {19, 61, 6}};
};

template <class L, class Hash>
class InLanes {
 public:
  static constexpr Kernel kernel() { return {lanes, hash, absorb}; }

 private:
  using Word = typename Hash::Word;
  using Row = typename L::Word;
  using Vec [[gnu::vector_size(sizeof(Row))]] = Word;

  static constexpr int word_bits = 8 * sizeof(Word);
  static constexpr size_t lanes = sizeof(Row) / sizeof(Word);
  static constexpr size_t block_size = 16 * sizeof(Word);

  PQ_INLINE static Word upper_part(uint64_t constant) { return static_cast<Word>(constant >> (64 - word_bits)); }
  PQ_INLINE static Vec rotate_right(Vec x, int count) { return x >> count | x << (word_bits - count); }
  PQ_INLINE static Vec xor3(Vec x, Vec y, Vec z) { return Vec(L::xor3(Row(x), Row(y), Row(z))); }

  PQ_INLINE static Vec big_sigma(int which, Vec x) {
    const int* counts = Hash::big_sigma[which];
    return xor3(rotate_right(x, counts[0]), rotate_right(x, counts[1]), rotate_right(x, counts[2]));
  }

  PQ_INLINE static Vec small_sigma(int which, Vec x) {
    const int* counts = Hash::small_sigma[which];
    return xor3(rotate_right(x, counts[0]), rotate_right(x, counts[1]), x >> counts[2]);
  }

  template <size_t... Byte>
  PQ_INLINE static Vec swap_bytes(Vec x, std::index_sequence<Byte...> /*each*/) {
    const auto bytes = typename L::ByteVec(x);
    return Vec(__builtin_shufflevector(bytes, bytes, (Byte ^ (sizeof(Word) - 1))...));
  }
  PQ_INLINE static Vec swap_bytes(Vec x) { return swap_bytes(x, std::make_index_sequence<sizeof(Row)>()); }

  // The sixteen words of a block from each lane's message. The lane type transposes squares of 64-bit words, so a
  // vector of 32-bit lanes is made from two squares.
  template <class BlockOf>
  PQ_INLINE static void load(BlockOf block_of, Vec* words) {
    constexpr size_t side = L::sponges;
    PQ_UNROLL
    for (size_t offset = 0; offset < block_size; offset += sizeof(Row)) {
      Row rows[lanes];
      PQ_UNROLL
      for (size_t lane = 0; lane < lanes; ++lane) std::memcpy(&rows[lane], block_of(lane) + offset, sizeof(Row));
      L::transpose(rows);
      if constexpr (lanes > side) L::transpose(rows + side);
      PQ_UNROLL
      for (size_t i = 0; i < side; ++i) {
        if constexpr (lanes == side) {
          *words++ = swap_bytes(Vec(rows[i]));
        } else {
          auto even = typename L::Vec(rows[i]);
          auto odd = typename L::Vec(rows[side + i]);
          L::unzip(even, odd);
          *words++ = swap_bytes(Vec(even));
          *words++ = swap_bytes(Vec(odd));
        }
      }
    }
  }

  // `w` holds the last sixteen words of the message schedule.
  PQ_INLINE static void compress(Vec (&state)[8], Vec (&w)[16]) {
    Vec a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
    for (int first = 0; first < Hash::rounds; first += 16) {
      PQ_UNROLL
      for (int t = 0; t < 16; ++t) {
        if (first > 0) w[t] += small_sigma(1, w[(t + 14) % 16]) + w[(t + 9) % 16] + small_sigma(0, w[(t + 1) % 16]);
        const Vec t1 = h + big_sigma(1, e) + (g ^ (e & (f ^ g))) + upper_part(round_constants[first + t]) + w[t];
        const Vec t2 = big_sigma(0, a) + ((a & b) | (c & (a | b)));
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
      }
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
  }

  static void hash(const uint64_t* start, const uint8_t* padded, size_t blocks, uint8_t* digests) {
    Vec state[8];
    for (int i = 0; i < 8; ++i) state[i] = Vec{} + upper_part(start[i]);
    for (size_t block = 0; block < blocks; ++block) {
      Vec words[16];
      load([&](size_t lane) { return padded + (lane * blocks + block) * block_size; }, words);
      compress(state, words);
    }
    for (Vec& word : state) word = swap_bytes(word);
    std::memcpy(digests, state, sizeof state);
  }

  static void absorb(void* states, const uint8_t* const* data, size_t blocks) {
    Vec state[8];
    std::memcpy(state, states, sizeof state);
    for (size_t block = 0; block < blocks; ++block) {
      Vec words[16];
      load([&](size_t lane) { return data[lane] + block * block_size; }, words);
      compress(state, words);
    }
    std::memcpy(states, state, sizeof state);
  }
};

}  // namespace pqsign::sha2
