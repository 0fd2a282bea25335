// Holders that wipe secrets, and the mark for the places where a secret becomes public.
#pragma once

#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include "engine/core/base/bytes.h"

#ifdef PQSIGN_VALGRIND
#include <valgrind/memcheck.h>
#endif

namespace pqsign {

// A plain memset before memory is released may be optimised out.
inline void wipe(ByteSpan bytes) {
  if (!bytes.empty()) explicit_bzero(bytes.data(), bytes.size());
}

// A value that cannot be copied, and that wipes itself on return and on unwinding. Fill it in place.
template <class T>
requires std::is_trivially_copyable_v<T>
struct Secret {
  T value{};

  Secret() = default;
  Secret(const Secret&) = delete;
  Secret& operator=(const Secret&) = delete;
  ~Secret() { explicit_bzero(&value, sizeof value); }
};

template <class T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <class U>
  explicit WipingAllocator(const WipingAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, size_t count) {
    explicit_bzero(memory, count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};

template <class T>
using SecretVector = std::vector<T, WipingAllocator<T>>;
using SecretBytes = SecretVector<uint8_t>;

// On leaving its scope, wipes the stack that the scope's callees used: their locals and their spilled registers. On
// x86-64 it clears the vector registers too.
class StackWiper {
 public:
  // Depths, in bytes.
  static constexpr size_t any_back_end = size_t{256} * 1024;
  static constexpr size_t one_sponge = size_t{16} * 1024;

  explicit StackWiper(size_t depth = any_back_end) : depth_(depth) {}
  StackWiper(const StackWiper&) = delete;
  StackWiper& operator=(const StackWiper&) = delete;
  ~StackWiper();

 private:
  size_t depth_;
};

// Compares in time that depends on the sizes alone. The answer is public.
bool equal_secrets(ByteView a, ByteView b);

// Marks bytes derived from a secret as safe to branch on. Each use says why. The constant-time check runs under
// Valgrind with secrets marked undefined, where this makes them defined; elsewhere it compiles to nothing.
inline void declassify([[maybe_unused]] const void* memory, [[maybe_unused]] size_t size) {
#ifdef PQSIGN_VALGRIND
  VALGRIND_MAKE_MEM_DEFINED(memory, size);
#endif
}

template <class T>
T declassified(T value) {
  declassify(&value, sizeof value);
  return value;
}

}  // namespace pqsign

// This vector sets and moves its bytes one at a time, which only the optimiser makes quick. So code that is not
// optimised, as most of a sanitized build is, uses the core's copy.
#ifndef __OPTIMIZE__
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows it, since the allocator is ours
extern template class std::vector<uint8_t, pqsign::WipingAllocator<uint8_t>>;
#endif
