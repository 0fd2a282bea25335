#include "engine/device/host_array.h"

#include "engine/core/base/error.h"
#include "engine/core/memory/huge_pages.h"
#include "engine/core/memory/uncached_copy.h"

namespace pqsign {
namespace {

constexpr size_t array_alignment = 256;

bool is_ordinary(const std::pmr::memory_resource& memory) { return &memory == std::pmr::new_delete_resource(); }

}  // namespace

void HostArray::append(ByteView added) {
  const ByteSpan placed = extend(added.size());
  if (!is_ordinary(*memory_)) return copy_uncached(added, placed);
  std::ranges::copy(added, placed.begin());
}

void HostArray::reserve_in(std::pmr::memory_resource& memory, size_t capacity) {
  if (capacity <= block_.size() && (is_ordinary(memory) || memory == *memory_)) return;
  move_to(memory, capacity);
}

void HostArray::prefer(std::pmr::memory_resource& memory, size_t capacity) {
  try {
    reserve_in(memory, capacity);
  } catch (const DeviceError&) {
    reserve_in(*std::pmr::new_delete_resource(), capacity);
  }
}

void HostArray::move_to(std::pmr::memory_resource& memory, size_t capacity) {
  capacity = std::max(capacity, size_);
  const size_t unit = is_ordinary(memory) ? array_alignment : huge_page_size;  // pinned memory comes in whole pages
  capacity = (capacity / unit + 1) * unit;
  const ByteSpan block(static_cast<uint8_t*>(memory.allocate(capacity, array_alignment)), capacity);
  std::ranges::copy(bytes(), block.begin());
  release();
  memory_ = &memory;
  block_ = block;
}

void HostArray::release() {
  if (!block_.empty()) memory_->deallocate(block_.data(), block_.size(), array_alignment);
}

}  // namespace pqsign
