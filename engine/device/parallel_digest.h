// The digest `parallelhash256` of one message, on many cores.
#pragma once

#include <functional>

#include "engine/core/hashes/digest.h"

namespace pqsign {

// Whether a message gives each of several threads enough work to repay starting it.
inline bool is_worth_sharing(uint64_t size, unsigned threads) {
  constexpr uint64_t least_for_a_thread = uint64_t{16} << 20;
  return threads > 1 && size >= threads * least_for_a_thread;
}

// Fills `part` with the message's bytes from `offset` on, or throws. Several threads call it at once.
using ReadPart = std::function<void(uint64_t offset, ByteSpan part)>;

// It uses at most `threads` threads, the caller's among them, and half a MiB for each.
Digest parallel_digest(const keccak::Absorber& absorber, unsigned threads, uint64_t size, const ReadPart& read);

}  // namespace pqsign
