// Copies for bytes that this core will not read again.
#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign {

// A usual store first reads its cache line from memory, and pushes out one that is still needed; these do not. Another
// thread or a device may see the bytes only once this thread has called finish_uncached_copies().
void copy_uncached(ByteView from, ByteSpan to);
void finish_uncached_copies();

}  // namespace pqsign
