#include "engine/core/gpu/checksum.h"

#include <algorithm>

#include "engine/core/memory/prefetch.h"

namespace pqsign::gpu {
namespace {

// The bytes have just come from a device, so they are in no cache. One core reads several distant parts side by side
// twice as fast as one part, since its prefetcher follows each.
PQ_INLINE uint64_t sum_terms(ByteView bytes) {
  constexpr size_t parts = 8;
  constexpr size_t run = 32;      // words
  constexpr size_t ahead = 1024;  // bytes
  const auto sum_words = [&](size_t first, size_t count) PQ_INLINE_LAMBDA {
    uint64_t sum = 0;
    uint64_t offset = first * checksum_step;
    for (size_t i = first; i < first + count; ++i) {
      uint64_t word = 0;
      std::memcpy(&word, bytes.data() + 8 * i, 8);
      sum += checksum_term(word, offset += checksum_step);
    }
    return sum;
  };
  const size_t words = bytes.size() / 8;
  const size_t part = words / (parts * run) * run;
  uint64_t sum = sum_words(parts * part, words - parts * part) + last_checksum_term(bytes.data(), bytes.size());
  for (size_t at = 0; at < part; at += run) {
    for (size_t first = at; first < parts * part; first += part) {
      for (size_t line = 8 * first; line < 8 * (first + run); line += cache_line) {
        __builtin_prefetch(&bytes[std::min(line + ahead, bytes.size() - 1)], 0, 2);
      }
      sum += sum_words(first, run);
    }
  }
  return sum;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) uint64_t sum_terms_avx2(ByteView bytes) { return sum_terms(bytes); }
#endif

}  // namespace

uint64_t checksum(ByteView bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return sum_terms_avx2(bytes);
#endif
  return sum_terms(bytes);
}

}  // namespace pqsign::gpu
