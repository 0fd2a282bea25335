#include "engine/core/memory/prefetch.h"

namespace pqsign {

void prefetch(ByteView bytes) {
  constexpr size_t most = 16384;  // by then the processor has seen the pattern
  constexpr int for_reading = 0;
  constexpr int second_level = 2;
  for (size_t at = 0; at < std::min(bytes.size(), most); at += cache_line) {
    __builtin_prefetch(&bytes[at], for_reading, second_level);
  }
}

}  // namespace pqsign
