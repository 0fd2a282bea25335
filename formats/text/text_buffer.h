#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "engine/core/base/bytes.h"
#include "engine/core/base/compiler.h"
#include "engine/core/memory/huge_pages.h"

namespace pqsign {

// Text that passes by the gigabyte. Unlike a string, it does not clear the room that is about to be filled.
class TextBuffer {
 public:
  size_t size() const { return size_; }
  std::string_view view() const { return {memory_.get(), size_}; }

  ByteSpan bytes() { return {reinterpret_cast<uint8_t*>(memory_.get()), size_}; }

  void reserve(size_t size) {
    if (size > capacity_) grow(size);
  }

  // Adds `count` bytes for the caller to fill.
  ByteSpan extend(size_t count) {
    reserve(size_ + count);
    size_ += count;
    return {reinterpret_cast<uint8_t*>(memory_.get()) + size_ - count, count};
  }

  TextBuffer& operator+=(std::string_view text) {
    std::ranges::copy(as_bytes(text), extend(text.size()).begin());
    return *this;
  }

  // From here on its memory is wiped before it is freed.
  void hold_secrets() {
    secret_ = true;
    memory_.get_deleter().wiped = capacity_;
  }

  void truncate(size_t size) { size_ = std::min(size_, size); }

 private:
  struct Release {
    size_t wiped;

    void operator()(char* memory) const {
      explicit_bzero(memory, wiped);
      std::free(memory);
    }
  };

  void grow(size_t needed) {
    Allocation larger(std::max(needed, 2 * capacity_));
    std::ranges::copy(view(), larger.memory.get());
    memory_ = {larger.memory.release(), Release{secret_ ? larger.size : 0}};
    capacity_ = larger.size;
  }

  std::unique_ptr<char, Release> memory_{nullptr, Release{0}};
  size_t size_ = 0;
  size_t capacity_ = 0;
  bool secret_ = false;
};

}  // namespace pqsign
