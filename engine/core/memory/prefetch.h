// A GPU's batch is far larger than a core's cache, so the host's work on it waits for memory unless it looks ahead.
#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign {

constexpr size_t cache_line = 64;

// Starts to bring the bytes, or the first pages of them, into the second-level cache.
void prefetch(ByteView bytes);

}  // namespace pqsign
