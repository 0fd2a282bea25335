#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "engine/core/base/compiler.h"
#include "engine/core/base/owned.h"

namespace pqsign {

constexpr size_t huge_page_size = size_t{2} << 20;

// Faulting in small pages, or pinning them, costs more than filling them; above all in a virtual machine.
// `size` is a multiple of huge_page_size.
inline Owned<char, std::free> allocate_huge_pages(size_t size) {
  Owned<char, std::free> memory(static_cast<char*>(std::aligned_alloc(huge_page_size, size)));
  if (!memory) throw std::bad_alloc();
  madvise(memory.get(), size, MADV_HUGEPAGE);  // only advice
  return memory;
}

// Memory that is not set, in huge pages if it is large enough to fill some.
struct Allocation {
  explicit Allocation(size_t at_least) : size(at_least) {
    if (size >= 2 * huge_page_size) {
      size = divide_up(size, huge_page_size) * huge_page_size;
      memory = allocate_huge_pages(size);
    } else {
      memory.reset(static_cast<char*>(std::malloc(size)));
      if (!memory && size != 0) throw std::bad_alloc();
    }
  }

  size_t size;
  Owned<char, std::free> memory;
};

}  // namespace pqsign
