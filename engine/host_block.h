#pragma once

#include <cassert>
#include <memory_resource>

#include "engine/compiler.h"
#include "engine/secret.h"

namespace pqsign {

// One allocation from a back end's host memory, cut into the arrays of a batch. Pinning is slow, so it is reused.
class HostBlock {
 public:
  explicit HostBlock(std::pmr::memory_resource& memory) : memory_(memory) {}
  HostBlock(const HostBlock&) = delete;
  HostBlock& operator=(const HostBlock&) = delete;
  ~HostBlock() { release(); }

  // The room that an array of `size` bytes takes.
  static size_t footprint(size_t size) { return divide_up(size, alignment) * alignment; }

  // Forgets every array, and makes room for new ones whose footprints add up to `size`.
  void reset(size_t size) {
    used_ = 0;
    if (size <= block_.size()) return;
    release();
    size += size / 8;  // the next batch is seldom exactly as large
    block_ = {static_cast<uint8_t*>(memory_.allocate(size, alignment)), size};
  }

  ByteSpan take(size_t size) {
    assert(used_ + footprint(size) <= block_.size());
    return block_.subspan(std::exchange(used_, used_ + footprint(size)), size);
  }

  template <class T>
  std::span<T> copy(std::span<const T> values) {
    const std::span<T> placed(reinterpret_cast<T*>(take(values.size_bytes()).data()), values.size());
    std::uninitialized_copy(values.begin(), values.end(), placed.begin());
    return placed;
  }

 private:
  static constexpr size_t alignment = 256;

  void release() {
    if (!block_.empty()) memory_.deallocate(block_.data(), block_.size(), alignment);
    block_ = {};
  }

  std::pmr::memory_resource& memory_;
  ByteSpan block_;
  size_t used_ = 0;
};

// Wipes an array of a HostBlock when it leaves its scope.
class WipedOnExit {
 public:
  explicit WipedOnExit(ByteSpan bytes) : bytes_(bytes) {}
  WipedOnExit(const WipedOnExit&) = delete;
  WipedOnExit& operator=(const WipedOnExit&) = delete;
  ~WipedOnExit() { wipe(bytes_); }

  ByteSpan bytes() const { return bytes_; }

 private:
  ByteSpan bytes_;
};

}  // namespace pqsign
