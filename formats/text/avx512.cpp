// The method is that of Muła and Lemire, "Base64 encoding and decoding at almost the speed of a memory copy" (2020):
// VBMI's byte permutations are tables large enough for the whole alphabet. A vector holds two blocks.
#include "engine/core/lanes/avx512.h"

#include "formats/text/base64_blocks.h"

namespace pqsign::base64 {
namespace {

using Word = lanes::Avx512::Word;

struct Table {
  alignas(Word) uint8_t entries[sizeof(Word)] = {};

  PQ_INLINE Word vector() const { return _mm512_load_si512(entries); }
};

template <class EntryAt>
consteval Table table_of(EntryAt entry_at) {
  Table table;
  for (int index = 0; index < int{sizeof table.entries}; ++index) table.entries[index] = entry_at(index);
  return table;
}

constexpr uint8_t foreign = 0x80;

template <Alphabet A>
constexpr Table characters = table_of([](int value) { return character_of(A, value); });

// The value of each of the 64 characters from `First` on, or `foreign`.
template <Alphabet A, int First>
constexpr Table values_from = table_of([](int index) -> uint8_t {
  for (int value = 0; value < 64; ++value) {
    if (character_of(A, value) == First + index) return value;
  }
  return foreign;
});

// A group is three bytes, or four digits. It is worked on as a 24-bit number in a 32-bit lane, whose low byte is the
// group's last.
constexpr Table bytes_to_lanes = table_of([](int place) { return place / 4 * 3 + 2 - place % 4; });
constexpr Table lanes_to_bytes = table_of([](int place) { return place / 3 * 4 + 2 - place % 3; });

// The lowest bit of each digit, within its pair of lanes.
constexpr Table digit_shifts = table_of([](int place) { return place / 4 % 2 * 32 + 18 - place % 4 * 6; });

// The bytes of a vector that a step takes: two blocks, or the last one alone.
struct Step {
  __mmask64 bytes;
  __mmask64 digits;
};

constexpr Step two_blocks{(1ULL << 2 * block_bytes) - 1, ~0ULL};
constexpr Step one_block{(1ULL << block_bytes) - 1, (1ULL << block_digits) - 1};

template <class Action>
PQ_INLINE void for_each_step(size_t blocks, Action action) {
  for (size_t block = 0; block + 1 < blocks; block += 2) action(block, two_blocks);
  if (blocks % 2 != 0) action(blocks - 1, one_block);
}

// A permutation looks at an index's low six bits alone.
template <Alphabet A>
void encode(const uint8_t* bytes, size_t blocks, uint8_t* digits) {
  for_each_step(blocks, [&](size_t block, Step step) {
    const Word loaded = _mm512_maskz_loadu_epi8(step.bytes, bytes + block * block_bytes);
    const Word groups = _mm512_permutexvar_epi8(bytes_to_lanes.vector(), loaded);
    const Word values = _mm512_multishift_epi64_epi8(digit_shifts.vector(), groups);
    const Word text = _mm512_permutexvar_epi8(values, characters<A>.vector());
    _mm512_mask_storeu_epi8(digits + block * block_digits, step.digits, text);
  });
}

// The table ignores a character's top bit, so a character that has it is foreign too.
template <Alphabet A>
bool decode(const uint8_t* digits, size_t blocks, uint8_t* bytes) {
  Word seen{};
  for_each_step(blocks, [&](size_t block, Step step) {
    const Word text = _mm512_mask_loadu_epi8(characters<A>.vector(), step.digits, digits + block * block_digits);
    const Word values = _mm512_permutex2var_epi8(values_from<A, 0>.vector(), text, values_from<A, 64>.vector());
    seen |= text | values;
    const Word pairs = _mm512_maddubs_epi16(values, _mm512_set1_epi16(1 << 6 | 1 << 8));
    const Word groups = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 12 | 1 << 16));
    const Word tight = _mm512_permutexvar_epi8(lanes_to_bytes.vector(), groups);
    _mm512_mask_storeu_epi8(bytes + block * block_bytes, step.bytes, tight);
  });
  return _mm512_test_epi8_mask(seen, _mm512_set1_epi8(static_cast<char>(foreign))) == 0;
}

template <Alphabet A>
constexpr BlockCodec codec{encode<A>, decode<A>};

}  // namespace

BlockCodec avx512_codec(Alphabet alphabet) {
  return alphabet == Alphabet::Standard ? codec<Alphabet::Standard> : codec<Alphabet::UrlSafe>;
}

}  // namespace pqsign::base64
