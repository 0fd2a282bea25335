#pragma once

#include <cstdint>

#include "engine/core/memory/huge_pages.h"

namespace pqsign {

// As reserve(), for a vector that is about to be filled, and that may be large enough for huge pages.
template <class Vector>
void reserve_large(Vector& vector, size_t count) {
  vector.reserve(count);
  auto* start = reinterpret_cast<char*>(vector.data());
  const size_t size = vector.capacity() * sizeof(typename Vector::value_type);
  if (size < 2 * huge_page_size) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(start) % huge_page_size;
  madvise(start + skipped, (size - skipped) / huge_page_size * huge_page_size, MADV_HUGEPAGE);  // only advice
}

}  // namespace pqsign
