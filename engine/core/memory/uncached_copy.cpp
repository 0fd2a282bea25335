#include "engine/core/memory/uncached_copy.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "engine/core/memory/prefetch.h"

namespace pqsign {
#ifdef __x86_64__

namespace {

void stream_lines(ByteView from, uint8_t* to) {
  for (size_t at = 0; at < from.size(); at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(&to[at]), _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at])));
  }
}

// With a store for each line, four times as many lines can be on their way.
__attribute__((target("avx512f"))) void stream_lines_whole(ByteView from, uint8_t* to) {
  for (size_t at = 0; at < from.size(); at += cache_line) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(&to[at]), _mm512_loadu_si512(&from[at]));
  }
}

}  // namespace

// Only whole cache lines gain by it. The last part is stored as usual, so its line is fetched meanwhile.
void copy_uncached(ByteView from, ByteSpan to) {
  const size_t start = std::min(from.size(), -reinterpret_cast<uintptr_t>(to.data()) % cache_line);
  const size_t end = start + (from.size() - start) / cache_line * cache_line;
  __builtin_prefetch(to.data() + end);
  std::ranges::copy(from.first(start), to.begin());
  const auto stream = __builtin_cpu_supports("avx512f") ? stream_lines_whole : stream_lines;
  stream(from.subspan(start, end - start), to.data() + start);
  std::ranges::copy(from.subspan(end), to.subspan(end).begin());
}

void finish_uncached_copies() { _mm_sfence(); }

#else

void copy_uncached(ByteView from, ByteSpan to) { std::ranges::copy(from, to.begin()); }
void finish_uncached_copies() {}

#endif

}  // namespace pqsign
