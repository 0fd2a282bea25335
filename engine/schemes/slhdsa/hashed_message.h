// All that the trees need to know of a message.
#pragma once

#include "engine/schemes/slhdsa/parameters.h"

namespace pqsign::slhdsa {

// The randomizer R, and the three parts of the digest (FIPS 205, Algorithm 19, lines 3 to 10). All are public.
struct HashedMessage {
  uint64_t idx_tree;
  uint8_t r[max_n];
  uint8_t md[max_md_size];
  uint32_t idx_leaf;
};

}  // namespace pqsign::slhdsa
