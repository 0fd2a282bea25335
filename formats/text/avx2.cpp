// The method is that of Muła and Lemire, "Faster Base64 Encoding and Decoding Using AVX2 Instructions" (2018):
// multiplications move the bits, and byte shuffles serve as tables of sixteen entries.
#include "engine/core/lanes/avx2.h"

#include "formats/text/base64_blocks.h"

namespace pqsign::base64 {
namespace {

using Word = lanes::Avx2::Word;
using ByteVec = lanes::Avx2::ByteVec;
using ShortVec = lanes::Avx2::UnsignedShortVec;
using IntVec = lanes::Avx2::UnsignedVec;

struct Table {
  alignas(16) uint8_t entries[16] = {};

  // An index from 128 up gives 0.
  PQ_INLINE ByteVec at(ByteVec indices) const {
    const Word both_halves = _mm256_broadcastsi128_si256(*reinterpret_cast<const __m128i*>(entries));
    return ByteVec(_mm256_shuffle_epi8(both_halves, Word(indices)));
  }
};

// The alphabet is a few runs of consecutive characters. Each table is filled in by walking through it.
template <class Enter>
consteval Table table_of(Alphabet alphabet, Enter enter) {
  Table table;
  for (int value = 0; value < 64; ++value) enter(table.entries, value, character_of(alphabet, value));
  return table;
}

// From a value's run (0 for A to Z, 1 for a to z, then one for each other value) to its character less the value.
template <Alphabet A>
constexpr Table character_offsets = table_of(A, [](uint8_t* entries, int value, char character) {
  entries[(value > 25 ? 1 : 0) + (value > 51 ? value - 51 : 0)] = character - value;
});

// From a character's upper four bits to its value less the character. The last shares those with others, and takes
// entry 0.
template <Alphabet A>
constexpr Table value_offsets = table_of(A, [](uint8_t* entries, int value, char character) {
  entries[value == 63 ? 0 : character >> 4] = value - character;
});

// A character is in the alphabet if the entry for its lower four bits has the bit for its upper four.
template <Alphabet A>
constexpr Table rows_with_column = table_of(A, [](uint8_t* entries, int /*value*/, char character) {
  entries[character & 15] |= 1 << (character >> 4);
});
template <Alphabet A>
constexpr Table row_bits = table_of(A, [](uint8_t* entries, int /*value*/, char character) {
  entries[character >> 4] = 1 << (character >> 4);
});

// The 32 six-bit values of 24 bytes.
PQ_INLINE ByteVec load_values(const uint8_t* bytes) {
  // Each group a, b, c becomes the 16-bit numbers ab and bc. The upper half is loaded four bytes early, to end in time.
  constexpr ByteVec order = {1, 0, 2, 1, 4, 3, 5, 4, 7,  6,  8,  7,  10, 9,  11, 10,
                             5, 4, 6, 5, 8, 7, 9, 8, 11, 10, 12, 11, 14, 13, 15, 14};
  const Word halves =
      _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(bytes + 8), reinterpret_cast<const __m128i*>(bytes));
  const auto pairs = IntVec(_mm256_shuffle_epi8(halves, Word(order)));
  // The first and third values move down by 10 and 6 bits, and the second and fourth up by 4 and 8.
  const Word down = _mm256_mulhi_epu16(Word(pairs & 0x0fc0fc00), _mm256_set1_epi32(1 << 6 | 1 << 10 << 16));
  const Word up = _mm256_mullo_epi16(Word(pairs & 0x003f03f0), _mm256_set1_epi32(1 << 4 | 1 << 8 << 16));
  return ByteVec(down | up);
}

// The reverse.
PQ_INLINE void store_values(ByteVec values, uint8_t* bytes) {
  constexpr Table big_endian = {{2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12}};
  const Word pairs = _mm256_maddubs_epi16(Word(values), _mm256_set1_epi16(1 << 6 | 1 << 8));
  const Word groups = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 12 | 1 << 16));
  const Word order = _mm256_broadcastsi128_si256(*reinterpret_cast<const __m128i*>(big_endian.entries));
  const Word tight = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(groups, order), Word(IntVec{0, 1, 2, 4, 5, 6}));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), _mm256_castsi256_si128(tight));
  _mm_storeu_si64(bytes + 16, _mm256_extracti128_si256(tight, 1));
}

// A comparison gives -1 in each lane where it holds.
template <Alphabet A>
void encode(const uint8_t* bytes, size_t blocks, uint8_t* digits) {
  for (size_t block = 0; block < blocks; ++block) {
    const ByteVec values = load_values(bytes + block * block_bytes);
    const ByteVec runs = ByteVec(_mm256_subs_epu8(Word(values), _mm256_set1_epi8(51))) -
                         ByteVec(_mm256_cmpgt_epi8(Word(values), _mm256_set1_epi8(25)));
    const ByteVec characters = values + character_offsets<A>.at(runs);
    _mm256_storeu_si256(reinterpret_cast<Word*>(digits + block * block_digits), Word(characters));
  }
}

template <Alphabet A>
bool decode(const uint8_t* digits, size_t blocks, uint8_t* bytes) {
  constexpr uint8_t last = character_of(A, 63);
  ByteVec foreign{};
  for (size_t block = 0; block < blocks; ++block) {
    const auto characters = ByteVec(_mm256_loadu_si256(reinterpret_cast<const Word*>(digits + block * block_digits)));
    const ByteVec rows = ByteVec(ShortVec(characters) >> 4) & 15;
    foreign |= ByteVec((rows_with_column<A>.at(characters) & row_bits<A>.at(rows)) == 0);
    store_values(characters + value_offsets<A>.at(rows & ~ByteVec(characters == last)), bytes + block * block_bytes);
  }
  return _mm256_movemask_epi8(Word(foreign)) == 0;
}

template <Alphabet A>
constexpr BlockCodec codec{encode<A>, decode<A>};

}  // namespace

BlockCodec avx2_codec(Alphabet alphabet) {
  return alphabet == Alphabet::Standard ? codec<Alphabet::Standard> : codec<Alphabet::UrlSafe>;
}

}  // namespace pqsign::base64
