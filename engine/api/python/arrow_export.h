// Results as Arrow's arrays, which point into the results' own memory.
#pragma once

#include "engine/api/python/calls.h"

namespace pqsign::python {

// What __arrow_c_array__ returns. Each of `buffers` is None or has the buffer protocol, and is kept until the array is
// released.
nb::tuple export_arrow(const char* format, size_t length, const nb::list& buffers);

// A bit for each byte, as Arrow holds truth values.
nb::bytes bits_of(nb::handle bytes);

// The views of items that each begin a row of `rows`, which is cut into buffers of `rows_in_a_buffer`.
nb::bytes views_of(nb::handle rows, nb::handle sizes, size_t width, size_t rows_in_a_buffer);

}  // namespace pqsign::python
