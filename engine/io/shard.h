#pragma once

#include <cstdint>

namespace pqsign {

// The items whose index is `part` modulo `parts`.
struct Shard {
  uint64_t part = 0;
  uint64_t parts = 1;

  bool takes(uint64_t index) const { return index % parts == part; }
};

}  // namespace pqsign
