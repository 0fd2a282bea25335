#include "engine/core/hashes/sha2/lane_digests.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "engine/core/hashes/block_reader.h"
#include "engine/core/hashes/sha2/constants.h"

namespace pqsign::sha2 {
namespace {

template <class Word>
void store_big_endian(Word word, ByteSpan out) {
  for (size_t i = 0; i < sizeof word; ++i) out[i] = static_cast<uint8_t>(word >> 8 * (sizeof word - 1 - i));
}

// FIPS 180-4, section 5.1, for messages of less than 2^61 bytes.
template <class Word>
struct LengthPadding {
  static constexpr size_t block_size = 16 * sizeof(Word);
  static constexpr size_t room = 2 * block_size;

  static size_t pad(ByteSpan end, size_t filled, uint64_t message_size) {
    if (filled + 1 + 2 * sizeof(Word) <= block_size) end = end.first(block_size);
    std::ranges::fill(end.subspan(filled), 0);
    end[filled] = 0x80;
    store_big_endian(8 * message_size, end.last(sizeof message_size));
    return end.size();
  }
};

template <class Word>
void digest_in_lanes(const Kernel& kernel, const uint64_t* start, size_t digest_size, keccak::Messages& messages) {
  constexpr size_t widest = widest_vector / sizeof(Word);
  alignas(widest_vector) std::array<Word, 8 * widest> states{};
  std::array<BlockReader<LengthPadding<Word>>, widest> readers{};
  std::array<bool, widest> busy{};

  const auto begin = [&](size_t lane) {
    for (size_t w = 0; w < 8; ++w) states[w * kernel.lanes + lane] = start[w] >> (64 - 8 * sizeof(Word));
    readers[lane].restart();
    busy[lane] = messages.start(static_cast<int>(lane));
  };
  const auto finish = [&](size_t lane) {
    std::array<uint8_t, 8 * sizeof(Word)> digest{};
    for (size_t w = 0; w < 8; ++w) {
      store_big_endian(states[w * kernel.lanes + lane], element(ByteSpan(digest), w, sizeof(Word)));
    }
    messages.finish(static_cast<int>(lane), ByteView(digest).first(digest_size));
  };

  for (size_t lane = 0; lane < kernel.lanes; ++lane) begin(lane);
  while (std::ranges::count(busy, true) > 0) {
    absorb_together(readers, busy, messages,
                    [&](const uint8_t* const* data, size_t blocks) { kernel.absorb(states.data(), data, blocks); });
    for (size_t lane = 0; lane < kernel.lanes; ++lane) {
      if (!busy[lane] || !readers[lane].ended()) continue;
      finish(lane);
      begin(lane);
    }
  }
}

bool cpu_has_sha256() {
#ifdef __x86_64__
  static const bool has = [] {  // asking traps in a virtual machine
    std::array<unsigned, 4> words{};
    return __get_cpuid_count(7, 0, words.data(), &words[1], &words[2], &words[3]) != 0 && (words[1] & bit_SHA) != 0;
  }();
  return has;
#else
  return false;
#endif
}

}  // namespace

std::optional<LaneDigests> LaneDigests::find(const DigestAlgorithm& algorithm, const Kernels* kernels) {
  if (kernels == nullptr) return std::nullopt;
  if (algorithm.name == "sha256") return LaneDigests(algorithm, kernels->sha256, sha512_start);
  if (algorithm.name == "sha384") return LaneDigests(algorithm, kernels->sha512, sha384_start);
  if (algorithm.name == "sha512") return LaneDigests(algorithm, kernels->sha512, sha512_start);
  return std::nullopt;
}

size_t LaneDigests::lanes_that_pay() const {
  if (!has_short_words()) return 3;
  return cpu_has_sha256() ? 12 : 5;
}

void LaneDigests::hash(keccak::Messages& messages) const {
  const auto run = has_short_words() ? digest_in_lanes<uint32_t> : digest_in_lanes<uint64_t>;
  run(*kernel_, start_, algorithm_->size, messages);
}

}  // namespace pqsign::sha2
