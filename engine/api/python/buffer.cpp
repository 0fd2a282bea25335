#include "engine/api/python/buffer.h"

#include <string>

namespace pqsign::python {
namespace {

bool holds_bytes(const Py_buffer& view) {
  std::string_view format = view.format != nullptr ? view.format : "B";
  if (format.find_first_of("@=<>!") == 0) format.remove_prefix(1);
  return view.itemsize == 1 && view.ndim > 0 && (format == "B" || format == "c");
}

// NumPy offers the memory of some of its scalars, such as a time, as if it were bytes.
bool is_scalar(nb::handle object) {
  if (nb::isinstance<nb::bytes>(object) || nb::isinstance<nb::bytearray>(object)) return false;
  return nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0));
}

bool is_masked(nb::handle object) {
  return !nb::isinstance<nb::bytes>(object) && !nb::isinstance<nb::bytearray>(object) && nb::hasattr(object, "mask");
}

[[noreturn]] void refuse_buffer(nb::handle object, const char* what, const char* fault, const char* remedy) {
  const std::string type = nb::type_name(object.type()).c_str();
  throw nb::type_error((std::string(what) + " must be bytes, and this " + type + " " + fault + ": " + remedy).c_str());
}

}  // namespace

Buffer::Buffer(nb::handle object, const char* what, Use use) {
  if (what == nullptr) {
    const int flags = use == Use::Writing ? PyBUF_WRITABLE : PyBUF_SIMPLE;
    if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw nb::python_error();
    return;
  }

  constexpr const char* give_bytes = "give bytes, a bytearray, a memoryview of those, or an array of uint8";
  if (nb::isinstance<nb::str>(object)) refuse_buffer(object, what, "is text", "give its encode()");
  if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_FULL_RO) != 0) {
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
    PyErr_Clear();
    refuse_buffer(object, what, "has none to give", give_bytes);
  }

  try {
    if (!holds_bytes(view_) || is_scalar(object)) {
      const bool is_arrows = nb::hasattr(object, "as_py") || nb::hasattr(object, "to_pybytes");
      refuse_buffer(
          object, what, "holds values of another type",
          is_arrows ? "give its as_py() or its to_pybytes(), or a whole Arrow array as the batch" : give_bytes);
    }
    if (is_masked(object)) refuse_buffer(object, what, "may hide some of its values", "give its filled()");
    if (PyBuffer_IsContiguous(&view_, 'C') == 0)
      refuse_buffer(object, what, "is not contiguous", "give a copy that is");
    if (use == Use::Writing && view_.readonly != 0) throw nb::buffer_error("the output is read-only");
  } catch (...) {
    PyBuffer_Release(&view_);
    throw;
  }
}

}  // namespace pqsign::python
