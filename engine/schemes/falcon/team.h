// Falcon's arithmetic is written once, and each back end chooses how to spread it. A signature has a lane of a vector
// (a type R), and is worked on by a team of threads; its arrays may be interleaved with those of other threads.
#pragma once

#include <tuple>

#include "engine/core/base/compiler.h"

namespace pqsign::falcon {

template <class T, int Stride = 1>
struct Array {
  T* first;

  PQ_INLINE T& operator[](int index) const { return first[index * Stride]; }
  PQ_INLINE Array from(int index) const { return {first + index * Stride}; }
};

// Stores each of `values` at `index` of its own array.
template <class Values, class... Arrays>
PQ_INLINE void scatter(const Values& values, int index, Arrays... arrays) {
  std::tie(arrays[index]...) = values;
}

// A team of one. A call returns once the whole team has done its part.
struct Alone {
  // Calls `action(i)` for each i below `count`, in any order.
  template <class Action>
  PQ_INLINE static void each(int count, Action action) {
    for (int i = 0; i < count; ++i) action(i);
  }

  // For each i below `count`, sets element i of the arrays to the tuple that `compute(i)` returns. No call of it may
  // read what another's result replaces, so a team is free to make several calls before it stores anything.
  template <class Compute, class... Arrays>
  PQ_INLINE static void assign(int count, Compute compute, Arrays... arrays) {
    for (int i = 0; i < count; ++i) scatter(compute(i), i, arrays...);
  }
};

}  // namespace pqsign::falcon
