// The encoding of a signature's hint (FIPS 204, Algorithms 20 and 21): omega positions, then for each polynomial the
// count of positions so far. A hint is public once its signature is.
#pragma once

#include <algorithm>

#include "engine/core/base/compiler.h"
#include "engine/schemes/mldsa/parameters.h"

namespace pqsign::mldsa {

template <class P>
class HintView {
 public:
  PQ_INLINE explicit HintView(const uint8_t* encoded) : encoded_(encoded) {}

  // Polynomial i has its ones at position(begin(i)) up to position(end(i) - 1).
  PQ_INLINE int begin(int i) const { return i == 0 ? 0 : end(i - 1); }
  PQ_INLINE int end(int i) const { return encoded_[P::omega + i]; }
  PQ_INLINE int position(int index) const { return encoded_[index]; }

  // The three checks of Algorithm 21. Each keeps a hint from having a second encoding. No check ends it early, since
  // the threads of a GPU's warp would then go through the rest one by one.
  PQ_INLINE bool well_formed() const {
    bool good = true;
    int index = 0;
    for (int i = 0; i < P::k; ++i) {
      good &= index <= end(i) && end(i) <= P::omega;
      for (int last = -1; index < end(i) && index < P::omega; last = position(index++)) good &= last < position(index);
    }
    for (; index < P::omega; ++index) good &= position(index) == 0;
    return good;
  }

 private:
  const uint8_t* encoded_;
};

// Builds an encoding from positions given in rising order, polynomial by polynomial.
template <class P>
class HintWriter {
 public:
  void add(int position) {
    if (count_ < P::omega) encoded_[count_] = static_cast<uint8_t>(position);
    ++count_;
  }
  void end_polynomial(int i) { encoded_[P::omega + i] = static_cast<uint8_t>(count_); }

  bool fits() const { return count_ <= P::omega; }
  void copy_to(uint8_t* out) const { std::copy_n(encoded_, sizeof encoded_, out); }

 private:
  uint8_t encoded_[P::omega + P::k]{};
  int count_ = 0;
};

}  // namespace pqsign::mldsa
