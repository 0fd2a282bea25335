// Base64 of whole blocks, with AVX2. Only a CPU that has it may call these. No branch or address depends on a byte.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pqsign::avx2_base64 {

constexpr size_t block_bytes = 24;
constexpr size_t block_digits = 32;

// They differ in their last two characters.
enum class Alphabet { Standard, UrlSafe };

template <Alphabet>
void encode(const uint8_t* bytes, size_t blocks, uint8_t* digits);

// False if any character is outside the alphabet, as padding is.
template <Alphabet>
bool decode(const uint8_t* digits, size_t blocks, uint8_t* bytes);

}  // namespace pqsign::avx2_base64
