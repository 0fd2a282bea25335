#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "engine/core/base/errand.h"

namespace pqsign {

// As std::ranges::sort, on up to `threads` threads.
template <class T, class Projection = std::identity>
void parallel_sort(std::span<T> values, unsigned threads, Projection projection = {}) {
  constexpr size_t worth_a_thread = 16384;
  if (std::ranges::is_sorted(values, {}, projection)) return;
  if (threads < 2 || values.size() < worth_a_thread) {
    std::ranges::sort(values, {}, projection);
    return;
  }

  const size_t half = values.size() / 2;
  std::ranges::nth_element(values, values.begin() + half, {}, projection);
  Errand<void> other(true, [&] { parallel_sort(values.first(half), threads / 2, projection); });
  parallel_sort(values.subspan(half), threads - threads / 2, projection);
  other.get();
}

}  // namespace pqsign
