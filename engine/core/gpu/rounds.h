// The schedule of a rejection loop over a whole batch.
//
// The items that have not passed yet wait in a backlog, in device memory. A round makes the next attempts of each, and
// puts the items that failed them all in the next round's backlog. Whoever judges an item's attempts must take them in
// order, so that the lowest that passes wins.
//
// The host never learns how many items are left. It plans the rounds from how many it expects, and queues them all at
// once. A wrong guess costs only time: an item for which a round has no place goes on to the next one as it is.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/core/gpu/simt.h"

namespace pqsign::gpu {

struct Pending {
  uint32_t item;
  uint32_t key;
  uint32_t attempt;  // the first that has not been made

  PQ_DEVICE Pending after(uint32_t attempts) const { return {item, key, attempt + attempts}; }
};

struct Backlog {
  uint32_t* size;
  Pending* entries;

  PQ_DEVICE void add(const Pending& pending) const { entries[atomic_add(size, 1)] = pending; }
};

// Deals the numbers from 0 up to the warps of one kernel, each as it becomes free. The counter starts at zero.
struct Tickets {
  uint32_t* taken;

  // All the lanes of a warp call this together.
  PQ_DEVICE uint32_t take() const { return uniform(lane_index() == 0 ? atomic_add(taken, 1) : 0); }
};

// Entry e of the backlog has the slots from e * width, one for each of its attempts.
struct RoundShape {
  uint32_t places;  // the most entries that the round takes
  uint32_t width;

  PQ_INLINE uint32_t slots() const { return places * width; }
};

struct Round : RoundShape {
  Backlog backlog;

  PQ_DEVICE uint32_t used_places() const { return std::min(places, *backlog.size); }
  PQ_DEVICE uint32_t used_slots() const { return used_places() * width; }
  PQ_DEVICE Pending attempt_in(uint32_t slot) const { return backlog.entries[slot / width].after(slot % width); }

  // All the `threads` of a kernel call this.
  PQ_DEVICE void pass_on_unplaced(const Backlog& next, uint32_t threads) const {
    PQ_NO_UNROLL
    for (uint32_t entry = places + grid_thread_index(); entry < *backlog.size; entry += threads) {
      next.add(backlog.entries[entry]);
    }
  }
};

// Attempts after the one that passes are wasted, but each round has a fixed cost too. The sum of the two is least if
// the width grows as the inverse square root of the backlog. The defaults were the best on an H100.
struct Pace {
  double haste = 10000;          // a round's width is the square root of this over the items expected
  double stragglers = 32;        // when no more items than this are expected, one last kernel finishes them
  uint32_t most_places = 32768;  // enough to fill the GPU; it bounds the memory for attempts
};

struct Schedule {
  std::vector<RoundShape> rounds;
  uint32_t stragglers;  // seldom more items than this are left after them
};

inline Schedule plan_rounds(uint32_t items, double mean_attempts, const Pace& pace) {
  const auto places = [&](double expected) {
    const double with_margin = expected + 3 * std::sqrt(expected) + 1;  // three standard deviations, or more
    return std::min({items, pace.most_places, static_cast<uint32_t>(with_margin)});
  };
  std::vector<RoundShape> rounds;
  double expected = items;
  while (expected > pace.stragglers) {
    const double width = std::max(1.0, std::round(std::sqrt(pace.haste / expected)));
    rounds.push_back({places(expected), static_cast<uint32_t>(width)});
    expected -= std::min<double>(expected, pace.most_places) * (1 - std::pow(1 - 1 / mean_attempts, width));
  }
  return {rounds, places(expected)};
}

}  // namespace pqsign::gpu
