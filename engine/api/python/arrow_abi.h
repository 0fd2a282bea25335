// The structures of Apache Arrow's C data and C stream interfaces, whose layout that specification fixes.
#pragma once

#include <cstdint>

namespace pqsign::python {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;  // -1 if it is not known
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;  // the first has a bit for each item that is not null, or is null itself
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

// An item of an array of views. One of up to 12 bytes lies in place of the last three fields.
struct ArrowView {
  static constexpr int32_t longest_inline = 12;

  int32_t size;
  char prefix[4];  // NOLINT(modernize-avoid-c-arrays): the specification's layout
  int32_t buffer;
  int32_t offset;
};

// One of the first three. It is released unless it has been moved elsewhere.
template <class Structure>
struct OwnedArrow : Structure {
  OwnedArrow() : Structure{} {}
  OwnedArrow(const OwnedArrow&) = delete;
  OwnedArrow& operator=(const OwnedArrow&) = delete;
  ~OwnedArrow() {
    if (this->release != nullptr) this->release(this);
  }
};

}  // namespace pqsign::python
