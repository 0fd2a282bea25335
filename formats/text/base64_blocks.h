// Base64 of whole blocks, on SIMD lanes. No branch or address depends on a byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace pqsign::base64 {

constexpr size_t block_bytes = 24;
constexpr size_t block_digits = 32;

// They differ in their last two characters.
enum class Alphabet { Standard, UrlSafe };

constexpr char character_of(Alphabet alphabet, int value) {
  if (value < 62) return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"[value];
  return (alphabet == Alphabet::Standard ? "+/" : "-_")[value - 62];
}

struct BlockCodec {
  void (*encode)(const uint8_t* bytes, size_t blocks, uint8_t* digits);

  // False if any character is outside the alphabet, as padding is.
  bool (*decode)(const uint8_t* digits, size_t blocks, uint8_t* bytes);
};

// Those that this CPU can run, the quickest first. There may be none.
std::vector<BlockCodec> block_codecs(Alphabet alphabet);

// Only a CPU that has the instructions may call these. The second needs VBMI too.
BlockCodec avx2_codec(Alphabet alphabet);
BlockCodec avx512_codec(Alphabet alphabet);

}  // namespace pqsign::base64
