// Names for runs of bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace pqsign {

static_assert(std::endian::native == std::endian::little, "Keccak words and packed coefficients are read in place");

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;
using ByteSpan = std::span<uint8_t>;

inline ByteView as_bytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
inline std::string_view as_text(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Element `index` of a flat array whose elements take `size` bytes each.
template <class T>
constexpr std::span<T> element(std::span<T> array, size_t index, size_t size) {
  return array.subspan(index * size, size);
}

template <class Container>
void append(Container& to, ByteView bytes) {
  to.insert(to.end(), bytes.begin(), bytes.end());
}

inline Bytes joined(ByteView first, ByteView second) {
  Bytes both;
  both.reserve(first.size() + second.size());
  append(both, first);
  append(both, second);
  return both;
}

// Up to `Capacity` bytes, without allocating.
template <size_t Capacity>
class ShortBytes {
 public:
  void append(ByteView bytes) {
    if (bytes.size() > Capacity - size_) throw std::length_error("ShortBytes is full");
    std::copy(bytes.begin(), bytes.end(), bytes_.begin() + size_);
    size_ += bytes.size();
  }

  ByteView view() const { return {bytes_.data(), size_}; }

 private:
  std::array<uint8_t, Capacity> bytes_;
  size_t size_ = 0;
};

}  // namespace pqsign
