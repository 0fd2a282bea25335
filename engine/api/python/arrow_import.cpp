// Items from Arrow's arrays of binary or string, in each of their layouts.
#include <charconv>
#include <cstring>

#include "engine/api/python/items.h"

namespace pqsign::python {
namespace {

[[noreturn]] void refuse_damaged_array() { throw nb::value_error("the Arrow array is damaged"); }

template <class Structure>
Structure& content_of(const nb::capsule& capsule, const char* name) {
  auto* structure = static_cast<Structure*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (structure == nullptr) throw nb::python_error();
  if (structure->release == nullptr) throw nb::value_error("the Arrow data has been released");
  return *structure;
}

// A buffer need not be aligned.
template <class T>
T value_at(const void* buffer, size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * sizeof(T), sizeof(T));
  return value;
}

void check_format(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  const bool is_bytes = format == "z" || format == "Z" || format == "vz" || format.starts_with("w:");
  if (is_bytes || format == "u" || format == "U" || format == "vu") return;
  throw nb::type_error(format == "+s" ? "a batch is one column, and not a table: give one of binary or string"
                                      : "an Arrow array must be of binary or string: cast it to one of those");
}

// A null is not the empty message.
void refuse_nulls(const ArrowArray& array) {
  const auto* present = static_cast<const uint8_t*>(array.buffers[0]);
  if (array.null_count == 0 || present == nullptr) return;
  for (int64_t i = array.offset; i < array.offset + array.length; ++i) {
    if ((present[i / 8] >> i % 8 & 1) == 0) throw nb::value_error("the Arrow array has a null: drop it or fill it");
  }
}

template <class Offset>
pqsign_bytes item_between_offsets(const ArrowArray& array, size_t index) {
  const auto start = value_at<Offset>(array.buffers[1], index);
  const auto end = value_at<Offset>(array.buffers[1], index + 1);
  if (start < 0 || end < start) refuse_damaged_array();
  return {static_cast<const char*>(array.buffers[2]) + start, static_cast<size_t>(end - start)};
}

// The data's buffers follow that of the views, and the last of all has their sizes.
pqsign_bytes item_of_view(const ArrowArray& array, size_t index) {
  const auto view = value_at<ArrowView>(array.buffers[1], index);
  if (view.size < 0) refuse_damaged_array();
  const auto size = static_cast<size_t>(view.size);
  if (view.size <= ArrowView::longest_inline) {
    return {static_cast<const char*>(array.buffers[1]) + index * sizeof view + offsetof(ArrowView, prefix), size};
  }
  if (view.buffer < 0 || view.buffer >= array.n_buffers - 3 || view.offset < 0 ||
      int64_t{view.offset} + view.size > value_at<int64_t>(array.buffers[array.n_buffers - 1], view.buffer)) {
    refuse_damaged_array();
  }
  return {static_cast<const char*>(array.buffers[2 + view.buffer]) + view.offset, size};
}

}  // namespace

Items::Items(const nb::capsule& schema, const nb::capsule& array) {
  const auto& type = content_of<ArrowSchema>(schema, "arrow_schema");
  check_format(type);
  auto& given = content_of<ArrowArray>(array, "arrow_array");
  static_cast<ArrowArray&>(arrays_.emplace_back()) = given;
  given.release = nullptr;
  list_arrays(type);
}

Items::Items(const nb::capsule& stream) {
  auto& source = content_of<ArrowArrayStream>(stream, "arrow_array_stream");
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* reason = source.get_last_error(&source);
    throw nb::value_error(reason != nullptr ? reason : "the Arrow stream has failed");
  };

  OwnedArrow<ArrowSchema> type;
  check(source.get_schema(&source, &type));
  check_format(type);
  do {
    check(source.get_next(&source, &arrays_.emplace_back()));
  } while (arrays_.back().release != nullptr);
  arrays_.pop_back();
  list_arrays(type);
}

void Items::list_arrays(const ArrowSchema& schema) {
  size_t count = 0;
  for (const ArrowArray& array : arrays_) {
    if (array.length < 0 || array.offset < 0 || __builtin_add_overflow(count, array.length, &count))
      refuse_damaged_array();
  }
  allocate(count);

  size_t first = 0;
  for (const ArrowArray& array : arrays_) {
    if (array.length > 0) list_array(schema.format, array, first);
    first += array.length;
  }
}

void Items::list_array(std::string_view format, const ArrowArray& array, size_t first) {
  const bool is_fixed = format.starts_with("w:");
  if (array.n_buffers < (is_fixed ? 2 : 3)) refuse_damaged_array();
  refuse_nulls(array);
  const auto list_each = [&](auto item_at) {
    list(first, array.length, [&](size_t i) { return item_at(array, array.offset + i); });
  };

  if (is_fixed) {
    uint32_t width = 0;
    if (std::from_chars(format.data() + 2, format.data() + format.size(), width).ec != std::errc())
      refuse_damaged_array();
    return list_each([width](const ArrowArray& each, size_t index) {
      return pqsign_bytes{static_cast<const char*>(each.buffers[1]) + index * width, width};
    });
  }
  if (array.buffers[1] == nullptr) refuse_damaged_array();
  if (format.starts_with('v')) return list_each(item_of_view);
  list_each(format == "z" || format == "u" ? item_between_offsets<int32_t> : item_between_offsets<int64_t>);
}

}  // namespace pqsign::python
