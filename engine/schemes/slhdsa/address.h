// ADRS (FIPS 205, section 4.2), which makes each call of a hash function distinct from every other.
#pragma once

#include "engine/schemes/slhdsa/parameters.h"

namespace pqsign::slhdsa {

enum AddressType : uint32_t { WotsHash, WotsPk, Tree, ForsTree, ForsRoots, WotsPrf, ForsPrf };

// Each field is a 32-bit number, or a vector with one in each lane. A field that the type does not use is zero.
template <class Word>
struct BasicAddress {
  Word layer;
  Word tree_high;
  Word tree_low;
  Word type;
  Word key_pair;
  Word chain_or_height;  // which WOTS+ chain; or the height of a node in its tree
  Word hash_or_index;    // the place along that chain; or the index of the node at that height
};

using Address = BasicAddress<uint32_t>;

// One XMSS tree of the hypertree. Layer 0 is the lowest.
struct TreeAddress {
  uint32_t layer;
  uint64_t tree;

  // In place of setTypeAndClear and the setters that follow it.
  PQ_INLINE constexpr Address with(AddressType type, uint32_t key_pair, uint32_t chain_or_height = 0,
                                   uint32_t hash_or_index = 0) const {
    const auto high = static_cast<uint32_t>(tree >> 32);
    return {layer, high, static_cast<uint32_t>(tree), type, key_pair, chain_or_height, hash_or_index};
  }
};

}  // namespace pqsign::slhdsa
