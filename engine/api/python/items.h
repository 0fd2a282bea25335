// The messages, signatures, tokens or ciphertexts of a batch, none of which is copied.
#pragma once

#include <deque>

#include "engine/api/python/arrow_abi.h"
#include "engine/api/python/buffer.h"
#include "engine/core/base/pipeline.h"
#include "engine/core/memory/huge_pages.h"

namespace pqsign::python {

class Items {
 public:
  // Each is like bytes or, if `may_be_text`, a str. An error calls one `what`.
  Items(const nb::tuple& objects, const char* what, bool may_be_text);

  // `count` rows of one width. With `sizes`, each item is the start of its row.
  Items(nb::handle rows, const char* what, size_t count, nb::handle sizes);

  // From what __arrow_c_array__ or __arrow_c_stream__ has returned.
  Items(const nb::capsule& schema, const nb::capsule& array);
  explicit Items(const nb::capsule& stream);

  Items(const Items&) = delete;
  Items& operator=(const Items&) = delete;
  ~Items() = default;

  pqsign_bytes* data() const { return reinterpret_cast<pqsign_bytes*>(items_.memory.get()); }
  size_t size() const { return count_; }

 private:
  void allocate(size_t count);
  void list_arrays(const ArrowSchema& schema);
  void list_array(std::string_view format, const ArrowArray& array, size_t first);

  // One thread would take a tenth as long over this as a GPU takes to verify the items.
  template <class ItemAt>
  void list(size_t first, size_t count, ItemAt item_at) {
    constexpr size_t items_in_a_page = huge_page_size / sizeof(pqsign_bytes);
    constexpr unsigned most_threads = 8;
    pqsign_bytes* const start = data() + first;
    const auto fill = [&](std::span<pqsign_bytes> run) {
      for (pqsign_bytes& item : run) item = item_at(static_cast<size_t>(&item - start));
    };
    for_each_run(std::span(start, count), items_in_a_page, most_threads, [&] { return fill; });
  }

  nb::tuple objects_;
  std::deque<Buffer> buffers_;
  std::deque<OwnedArrow<ArrowArray>> arrays_;
  size_t count_ = 0;
  Allocation items_{0};
};

}  // namespace pqsign::python
