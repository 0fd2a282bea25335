// A GPU's batch is far larger than a core's cache, and the host's work on it is bound by memory. These ease that.
#pragma once

#include "engine/core/bytes.h"

namespace pqsign {

// Starts to bring the bytes, or the first pages of them, into the second-level cache.
void prefetch(ByteView bytes);

// A usual store first reads its cache line from memory, and pushes out one that is still needed; these do not. Another
// thread or a device may see the bytes only once this thread has called finish_uncached_copies().
void copy_uncached(ByteView from, ByteSpan to);
void finish_uncached_copies();

}  // namespace pqsign
