#pragma once

#include <memory_resource>

#include "engine/core/base/bytes.h"

namespace pqsign {

// An array of bytes that grows in a back end's host memory, so that the device can read it where it was gathered. It
// keeps its memory when it is cleared, since pinning is slow. New bytes are not set.
class HostArray {
 public:
  HostArray() = default;
  HostArray(const HostArray&) = delete;
  HostArray& operator=(const HostArray&) = delete;
  ~HostArray() { release(); }

  ByteSpan bytes() const { return block_.first(size_); }
  size_t size() const { return size_; }
  void clear() { size_ = 0; }

  // Moves to `memory`, with room for `capacity` bytes. Any kind serves for ordinary memory. Throws DeviceError.
  void reserve_in(std::pmr::memory_resource& memory, size_t capacity);

  // The same, but it stays in ordinary memory if the device fails. That failure is met again when a batch runs, where
  // another device can take over.
  void prefer(std::pmr::memory_resource& memory, size_t capacity);

  // The next `count` bytes, which extend() adds to the array.
  ByteSpan room(size_t count) {
    if (count > block_.size() - size_) prefer(*memory_, std::max(size_ + count, 2 * size_));
    return block_.subspan(size_, count);
  }

  ByteSpan extend(size_t count) {
    const ByteSpan added = room(count);
    size_ += count;
    return added;
  }

  // In a device's memory, the bytes pass the cache by: see finish_uncached_copies().
  void append(ByteView added);

 private:
  void move_to(std::pmr::memory_resource& memory, size_t capacity);
  void release();

  std::pmr::memory_resource* memory_ = std::pmr::new_delete_resource();
  ByteSpan block_;
  size_t size_ = 0;
};

}  // namespace pqsign
