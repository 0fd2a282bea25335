// A batch has one algorithm, so whatever gathers items for batches keeps a group for each.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// Where an item is, and so where its results will be.
struct Ticket {
  uint32_t group;
  uint32_t index;
};

// A Group has `algorithm` and `items`. It is kept when it is emptied, for its buffers.
template <class Group>
class Groups {
 public:
  // The place of the algorithm's next item.
  Ticket next(const Algorithm& algorithm) {
    const auto place = std::ranges::find(groups_, &algorithm, &Group::algorithm) - groups_.begin();
    if (place == std::ssize(groups_)) groups_.emplace_back().algorithm = &algorithm;
    return {static_cast<uint32_t>(place), static_cast<uint32_t>(groups_[place].items.size())};
  }

  Group& of(Ticket ticket) { return groups_[ticket.group]; }
  const Group& of(Ticket ticket) const { return groups_[ticket.group]; }

  auto begin() { return groups_.begin(); }
  auto end() { return groups_.end(); }

  size_t items() const {
    size_t total = 0;
    for (const Group& group : groups_) total += group.items.size();
    return total;
  }

  std::vector<const Algorithm*> algorithms() const {
    std::vector<const Algorithm*> used;
    for (const Group& group : groups_) {
      if (!group.items.empty()) used.push_back(group.algorithm);
    }
    return used;
  }

 private:
  std::deque<Group> groups_;
};

}  // namespace pqsign
