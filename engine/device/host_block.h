#pragma once

#include <array>
#include <map>
#include <memory_resource>

#include "engine/core/base/compiler.h"
#include "engine/core/base/secret.h"

namespace pqsign {

// One allocation from a back end's host memory, cut into the arrays of a batch. Pinning is slow, so it is reused.
class HostBlock {
 public:
  explicit HostBlock(std::pmr::memory_resource& memory) : memory_(memory) {}
  HostBlock(const HostBlock&) = delete;
  HostBlock& operator=(const HostBlock&) = delete;
  ~HostBlock() { release(); }

  // Arrays of the given sizes, in place of any from before.
  template <size_t N>
  std::array<ByteSpan, N> divide(const std::array<size_t, N>& sizes) {
    size_t total = 0;
    for (const size_t size : sizes) total += footprint(size);
    if (total > block_.size()) {
      release();
      total += total / 8;  // the next batch is seldom exactly as large
      block_ = {static_cast<uint8_t*>(memory_.allocate(total, alignment)), total};
    }
    std::array<ByteSpan, N> arrays;
    for (size_t i = 0, at = 0; i < N; at += footprint(sizes[i++])) arrays[i] = block_.subspan(at, sizes[i]);
    return arrays;
  }

 private:
  static constexpr size_t alignment = 256;

  static size_t footprint(size_t size) { return divide_up(size, alignment) * alignment; }

  void release() {
    if (!block_.empty()) memory_.deallocate(block_.data(), block_.size(), alignment);
    block_ = {};
  }

  std::pmr::memory_resource& memory_;
  ByteSpan block_;
};

// A thread's blocks, one for each kind of memory that its back ends use.
class HostBlocks {
 public:
  HostBlock& in(std::pmr::memory_resource& memory) { return blocks_.try_emplace(&memory, memory).first->second; }

 private:
  std::map<std::pmr::memory_resource*, HostBlock> blocks_;
};

// Wipes an array of a HostBlock when it leaves its scope.
class WipedOnExit {
 public:
  explicit WipedOnExit(ByteSpan bytes) : bytes_(bytes) {}
  WipedOnExit(const WipedOnExit&) = delete;
  WipedOnExit& operator=(const WipedOnExit&) = delete;
  ~WipedOnExit() { wipe(bytes_); }

 private:
  ByteSpan bytes_;
};

}  // namespace pqsign
