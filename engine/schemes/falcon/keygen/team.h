// Key generation is written once, over a team: one core (host.h) or the threads of a block (device.h). Every member
// runs the same code, and computes the scalars between the parallel loops for itself. A type Team supplies:
//
//   each(count, step)          step(i) for every i below count, in any order, and then a barrier
//   each(rows, columns, step)  the same for step(row, column)
//   sync()                     a barrier alone
//   leads()                    true for one member
//   declassified(verdict)      the same verdict, marked as safe to branch on
//   Lanes                      the lane type of its Keccak
//   Run                        a type like ScalarRun
#pragma once

#include "engine/core/base/integers.h"
#include "engine/core/gpu/simt.h"

namespace pqsign::falcon::keygen {

namespace gpu = pqsign::gpu;  // not falcon::gpu, which signs and verifies

PQ_INLINE int32_t negative_mask(int32_t value) { return less_mask(value, 0); }

// 1 if |value| > limit, else 0. In: |value| + limit < 2^31.
PQ_INLINE int32_t exceeds(int32_t value, int32_t limit) { return -negative_mask((limit - value) | (limit + value)); }

// `Size` neighbouring sums of a convolution, held in registers.
template <int Size>
class ScalarRun {
 public:
  static constexpr int size = Size;

  // Adds factor * values[i] to each sum i. Any Run may read values[size] too.
  PQ_DEVICE void add(int32_t factor, const int32_t* values) {
    PQ_UNROLL
    for (int i = 0; i < size; ++i) gpu::wide_multiply_add(sums_[i], factor, values[i]);
  }

  PQ_DEVICE void add_to(int64_t* totals) const {
    PQ_UNROLL
    for (int i = 0; i < size; ++i) totals[i] += sums_[i];
  }

 private:
  int64_t sums_[size] = {};
};

// Memory that each step of key generation uses in its own way, and that the next one may overwrite.
template <class P>
struct Scratch {
  static constexpr int longest_run = 64;
  static constexpr int strands = 32;

  alignas(64) int32_t words[2 * P::n + longest_run];
  alignas(64) int64_t sums[P::n + longest_run];
  alignas(64) double partial_sums[strands];
};

// The sum of term(i) for i below Count. Every team adds in the same order, and so rounds alike.
template <class Team, int Count, class P, class Term>
PQ_DEVICE double sum(Scratch<P>& scratch, Term term) {
  constexpr int strands = Scratch<P>::strands;
  static_assert(Count % strands == 0);
  Team::each(strands, [&](int strand) {
    double partial = 0;
    for (int i = 0; i < Count; i += strands) partial += term(i + strand);
    scratch.partial_sums[strand] = partial;
  });
  double total = 0;
  for (const double partial : scratch.partial_sums) total += partial;
  Team::sync();
  return total;
}

}  // namespace pqsign::falcon::keygen
