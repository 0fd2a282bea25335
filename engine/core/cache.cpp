#include "engine/core/cache.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace pqsign {
namespace {

constexpr size_t cache_line = 64;

}  // namespace

void prefetch(ByteView bytes) {
  constexpr size_t most = 16384;  // by then the processor has seen the pattern
  constexpr int for_reading = 0;
  constexpr int second_level = 2;
  for (size_t at = 0; at < std::min(bytes.size(), most); at += cache_line) {
    __builtin_prefetch(&bytes[at], for_reading, second_level);
  }
}

#ifdef __x86_64__

// Only whole cache lines gain by it.
void copy_uncached(ByteView from, ByteSpan to) {
  const size_t start = std::min(from.size(), -reinterpret_cast<uintptr_t>(to.data()) % cache_line);
  const size_t end = start + (from.size() - start) / cache_line * cache_line;
  std::ranges::copy(from.first(start), to.begin());
  for (size_t at = start; at < end; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(&to[at]), _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at])));
  }
  std::ranges::copy(from.subspan(end), to.subspan(end).begin());
}

void finish_uncached_copies() { _mm_sfence(); }

#else

void copy_uncached(ByteView from, ByteSpan to) { std::ranges::copy(from, to.begin()); }
void finish_uncached_copies() {}

#endif

}  // namespace pqsign
