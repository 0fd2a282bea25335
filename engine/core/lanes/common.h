// What the lane types share. A lane type names the vectors of one instruction set, and the few operations on them
// that the compiler's vector operators do not give; avx2.h says what each one does.
#pragma once

#include <array>
#include <cstdint>

#include "engine/core/base/compiler.h"

namespace pqsign::lanes {

// The same vector, hidden from the optimiser, which would turn one multiplication by it into four other instructions.
template <class Vec>
PQ_INLINE Vec opaque(Vec constant) {
  asm("" : "+v"(constant));
  return constant;
}

// How to spread `Width` values of `Bits` bits over 32-bit lanes. Each 16 bytes of the vector are first loaded from
// offset start(group) of the packed bytes, a multiple of `Granule`; then they are shuffled and shifted.
template <int Width, int Bits, int Granule>
struct Unpacking {
  static constexpr int start(int group) { return group * 4 * Bits / 8 / Granule * Granule; }

  alignas(64) std::array<int8_t, size_t{4} * Width> shuffle{};
  alignas(64) std::array<int32_t, Width> shifts{};
  alignas(64) std::array<int32_t, Width> words{};  // for a Granule of 4, the packed word that each lane starts with

  constexpr Unpacking() {
    for (int lane = 0; lane < Width; ++lane) {
      for (int byte = 0; byte < 4; ++byte) {
        shuffle[4 * lane + byte] = static_cast<int8_t>(lane * Bits / 8 - start(lane / 4) + byte);
      }
      shifts[lane] = lane * Bits % 8;
      words[lane] = start(lane / 4) / 4 + lane % 4;
    }
  }
};

// For each subset of eight 16-bit lanes, the byte shuffle that moves it to the front.
struct Compaction {
  alignas(16) uint16_t shuffles[256][8] = {};

  constexpr Compaction() {
    for (int subset = 0; subset < 256; ++subset) {
      for (int lane = 0, count = 0; lane < 8; ++lane) {
        if ((subset >> lane & 1) != 0) shuffles[subset][count++] = static_cast<uint16_t>(0x0100 + 0x0202 * lane);
      }
    }
  }
};

}  // namespace pqsign::lanes
