#include "engine/api/python/items.h"

namespace pqsign::python {

Items::Items(const nb::tuple& objects, const char* what, bool may_be_text) : objects_(objects) {
  allocate(objects.size());
  pqsign_bytes* item = data();
  for (const nb::handle object : objects) {
    if (nb::isinstance<nb::bytes>(object)) {
      const auto bytes = nb::borrow<nb::bytes>(object);
      *item++ = {bytes.data(), bytes.size()};
    } else if (may_be_text && nb::isinstance<nb::str>(object)) {
      Py_ssize_t size = 0;
      const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
      if (text == nullptr && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError) == 0) throw nb::python_error();
      if (text == nullptr) {  // a lone surrogate fails its own item, as bytes that are not UTF-8 do
        PyErr_Clear();
        text = "\xff";
        size = 1;
      }
      *item++ = {text, static_cast<size_t>(size)};
    } else {
      *item++ = buffers_.emplace_back(object, what, Buffer::Use::Reading).bytes();
    }
  }
}

Items::Items(nb::handle rows, const char* what, size_t count, nb::handle sizes) {
  const std::span<const char> all = buffers_.emplace_back(rows, what, Buffer::Use::Reading).values<const char>();
  const size_t* given =
      sizes.is_none() ? nullptr : buffers_.emplace_back(sizes, nullptr, Buffer::Use::Reading).exactly<size_t>(count);
  const size_t width = count == 0 ? 0 : all.size() / count;
  allocate(count);
  list(0, count, [&](size_t i) {
    return pqsign_bytes{all.data() + i * width, given != nullptr ? std::min(given[i], width) : width};
  });
}

// Rows may be empty, so no buffer's length bounds their count.
void Items::allocate(size_t count) {
  if (count > PTRDIFF_MAX / sizeof(pqsign_bytes)) throw std::bad_alloc();
  items_ = Allocation(count * sizeof(pqsign_bytes));
  count_ = count;
}

}  // namespace pqsign::python
