#include "engine/api/python/arrow_export.h"

#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "engine/api/python/arrow_abi.h"
#include "engine/api/python/buffer.h"

namespace pqsign::python {
namespace {

struct Exported {
  std::deque<Buffer> held;
  std::vector<const void*> addresses;
};

void release_schema(ArrowSchema* schema) {
  delete static_cast<std::string*>(schema->private_data);
  schema->release = nullptr;
}

// Any thread may call it, at any time.
void release_array(ArrowArray* array) {
  array->release = nullptr;
  if (Py_IsInitialized() == 0) return;
  surviving_exit([&] {
    const PyGILState_STATE before = PyGILState_Ensure();
    delete static_cast<Exported*>(array->private_data);
    PyGILState_Release(before);
  });
}

template <class Structure>
nb::capsule capsule_of(std::unique_ptr<OwnedArrow<Structure>> structure, const char* name) {
  return nb::capsule(structure.release(), name,
                     [](void* own) noexcept { delete static_cast<OwnedArrow<Structure>*>(own); });
}

}  // namespace

nb::tuple export_arrow(const char* format, size_t length, const nb::list& buffers) {
  constexpr int64_t nullable = 2;
  auto schema = std::make_unique<OwnedArrow<ArrowSchema>>();
  auto* text = new std::string(format);
  static_cast<ArrowSchema&>(*schema) = {
      .format = text->c_str(), .name = "", .flags = nullable, .release = release_schema, .private_data = text};

  auto exported = std::make_unique<Exported>();
  for (const nb::handle buffer : buffers) {
    exported->addresses.push_back(
        buffer.is_none() ? nullptr : exported->held.emplace_back(buffer, nullptr, Buffer::Use::Reading).bytes().data);
  }
  auto array = std::make_unique<OwnedArrow<ArrowArray>>();
  static_cast<ArrowArray&>(*array) = {.length = static_cast<int64_t>(length),
                                      .null_count = exported->addresses.at(0) == nullptr ? 0 : -1,
                                      .n_buffers = std::ssize(exported->addresses),
                                      .buffers = exported->addresses.data(),
                                      .release = release_array};
  array->private_data = exported.release();
  return nb::make_tuple(capsule_of(std::move(schema), "arrow_schema"), capsule_of(std::move(array), "arrow_array"));
}

nb::bytes bits_of(nb::handle bytes) {
  const Buffer buffer = Buffer::of_any(bytes);
  const std::span<const uint8_t> values = buffer.values<const uint8_t>();
  std::vector<uint8_t> bits(values.size() / 8 + 1);
  for (size_t i = 0; i < values.size(); ++i) bits[i / 8] |= static_cast<unsigned>(values[i] != 0) << i % 8;
  return nb::bytes(bits.data(), bits.size());
}

nb::bytes views_of(nb::handle rows, nb::handle sizes, size_t width, size_t rows_in_a_buffer) {
  const Buffer size_buffer = Buffer::of_any(sizes);
  const std::span<const size_t> each_size = size_buffer.values<const size_t>();
  const Buffer row_buffer = Buffer::of_any(rows);
  const char* all = row_buffer.exactly<const char>(each_size.size() * width);

  std::vector<ArrowView> views(each_size.size());
  for (size_t i = 0; i < views.size(); ++i) {
    ArrowView& view = views[i];
    view.size = static_cast<int32_t>(std::min(each_size[i], width));
    const bool is_inline = view.size <= ArrowView::longest_inline;
    std::memcpy(reinterpret_cast<char*>(&view) + offsetof(ArrowView, prefix), all + i * width,
                is_inline ? view.size : sizeof view.prefix);
    if (is_inline) continue;
    view.buffer = static_cast<int32_t>(i / rows_in_a_buffer);
    view.offset = static_cast<int32_t>(i % rows_in_a_buffer * width);
  }
  return nb::bytes(views.data(), views.size() * sizeof(ArrowView));
}

}  // namespace pqsign::python
