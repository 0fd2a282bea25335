// A checksum that a GPU and its host both compute as fast as they can read, to tell whether a copy between them was
// faithful. It guards against faults, and not against anyone who chooses the bytes.
#pragma once

#include "engine/core/base/bytes.h"
#include "engine/core/gpu/simt.h"

namespace pqsign::gpu {

// The checksum is the sum of a term for each 8 bytes, of which the last are filled with zeros. Word i is mixed with
// (i + 1) checksum_step, so that words which change places are noticed.
constexpr uint64_t checksum_step = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio

// As in the NH hash, what a change to one half adds depends on the other half, so two changes seldom cancel. A change
// within one half always shows.
PQ_INLINE uint64_t checksum_term(uint64_t word, uint64_t offset) {
  const uint64_t moved = word ^ offset;
  return moved + (moved & 0xffffffff) * (moved >> 32);
}

// The term of the bytes that follow the last whole word, or 0 if there are none.
PQ_INLINE uint64_t last_checksum_term(const uint8_t* bytes, size_t size) {
  uint64_t word = 0;
  for (size_t at = size - size % 8; at < size; ++at) word |= uint64_t{bytes[at]} << at % 8 * 8;
  return size % 8 == 0 ? 0 : checksum_term(word, (size / 8 + 1) * checksum_step);
}

uint64_t checksum(ByteView bytes);

// Kernel: adds the checksum of the bytes, which begin at a multiple of 8, to `sum`.
struct AddChecksum {
  struct Shared {
    uint64_t sums[block_threads];
  };
  static constexpr int blocks_per_sm = 8;
  static constexpr uint32_t thread_words = 32;
  static constexpr size_t block_words = size_t{thread_words} * block_threads;

  const uint8_t* bytes;
  size_t size;
  uint64_t* sum;

  uint32_t blocks() const { return static_cast<uint32_t>(size / 8 / block_words + 1); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const size_t first = block_index() * block_words + thread_index();
    uint64_t own = first == 0 ? last_checksum_term(bytes, size) : 0;
    PQ_UNROLL
    for (uint32_t step = 0; step < thread_words; ++step) {
      const size_t i = first + size_t{step} * block_threads;
      const uint64_t word = load<uint64_t>(bytes + 8 * (i < size / 8 ? i : 0));  // no branch, so that the loads overlap
      own += i < size / 8 ? checksum_term(word, (i + 1) * checksum_step) : 0;
    }
    shared.sums[thread_index()] = own;
    sync_block();
    if (thread_index() != 0) return;
    for (int other = 1; other < block_threads; ++other) own += shared.sums[other];
    atomic_add(sum, own);
  }
};

// Queues the checksum of device memory, and its copy to `result`.
template <class DeviceStream>
void download_checksum(DeviceStream& stream, const uint8_t* device, size_t size, uint64_t& result) {
  auto* sum = stream.template allocate<uint64_t>(1);
  stream.zero(sum, sizeof *sum);
  stream.launch(AddChecksum{device, size, sum});
  stream.download_overtaking({reinterpret_cast<uint8_t*>(&result), sizeof result}, reinterpret_cast<uint8_t*>(sum));
}

}  // namespace pqsign::gpu
