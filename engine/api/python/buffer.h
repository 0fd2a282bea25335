// Keeps an object's bytes where they are, so that they can be read or written without the GIL.
#pragma once

#include <optional>
#include <span>

#include "engine/api/python/calls.h"

namespace pqsign::python {

class Buffer {
 public:
  enum class Use { Reading, Writing };

  // Only for bytes that lie one after another. Any other object's memory is not what it stands for: it may hold
  // pointers, padding or a machine's byte order. Raises TypeError, which calls the object `what`.
  static Buffer of_bytes(nb::handle object, const char* what, Use use = Use::Reading) { return {object, what, use}; }

  // For the package's own arrays of numbers.
  static Buffer of_any(nb::handle object, Use use = Use::Reading) { return {object, nullptr, use}; }

  Buffer(nb::handle object, const char* what, Use use);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  pqsign_bytes bytes() const { return {view_.buf, static_cast<size_t>(view_.len)}; }

  template <class T>
  std::span<T> values() const {
    return {static_cast<T*>(view_.buf), bytes().size / sizeof(T)};
  }

  // For a buffer that must have exactly `count` values.
  template <class T>
  T* exactly(size_t count) const {
    if (bytes().size != count * sizeof(T)) throw nb::value_error("an output buffer has the wrong length");
    return values<T>().data();
  }

 private:
  Py_buffer view_{};
};

// None, or bytes.
class OptionalBytes {
 public:
  OptionalBytes(nb::handle object, const char* what) {
    if (!object.is_none()) bytes_ = buffer_.emplace(object, what, Buffer::Use::Reading).bytes();
  }

  const pqsign_bytes* get() const { return buffer_ ? &bytes_ : nullptr; }

 private:
  std::optional<Buffer> buffer_;
  pqsign_bytes bytes_{};
};

}  // namespace pqsign::python
