// SamplerZ in one thread, a candidate at a time.
#pragma once

#include "engine/schemes/falcon/candidate.h"
#include "engine/schemes/falcon/gpu/layout.h"

namespace pqsign::falcon::gpu {

// Where each thread's candidates wait, in shared memory.
struct Rings {
  static constexpr int size = 16;

  double coins[size][block_threads];
  int8_t values[size][block_threads];
};

// `Source` has `next(words)`, which gives a block.
template <class Source>
class Sampler {
 public:
  PQ_DEVICE Sampler(Source source, Rings& rings) : source_(source), rings_(rings) {}

  PQ_DEVICE Complex<double> sample(Complex<double> centre, Leaf<double> leaf) {
    const Complex<double> below = integer_below(centre);
    Complex<double> z{};
    // Two samples take 3.5 candidates on average. Offering 4.5 at fixed points lets the threads of a warp draw their
    // blocks together, and a ring seldom runs dry in between.
    int offers = 1 + (calls_++ & 1);
    for (int accepted = 0; accepted < 2;) {
      for (; offers > 0 || taken_ == drawn_; --offers) {
        if (drawn_ - taken_ <= Rings::size - block_candidates) draw();
      }
      const int at = taken_++ & (Rings::size - 1);
      const double r = accepted == 0 ? centre.im - below.im : centre.re - below.re;
      z.re = rings_.values[at][thread_index()];
      if (accepted == 0) z.im = z.re;
      // A NaN, which only a fault can bring, is accepted so that the loop ends.
      accepted += rejection_margin(z.re, rings_.coins[at][thread_index()], r, leaf) >= 0 ? 0 : 1;
    }
    return below + z;
  }

 private:
  PQ_DEVICE void draw() {
    uint32_t block[block_words];
    source_.next(block);
    PQ_UNROLL
    for (int i = 0; i < block_candidates; ++i) {
      const uint32_t* words = block + i * candidate_words;
      const int at = drawn_++ & (Rings::size - 1);
      rings_.values[at][thread_index()] = static_cast<int8_t>(candidate_z(words));
      rings_.coins[at][thread_index()] =
          candidate_coin<double>(static_cast<int32_t>(words[3]), static_cast<int32_t>(words[4]));
    }
  }

  Source source_;
  Rings& rings_;
  int taken_ = 0;
  int drawn_ = 0;
  int calls_ = 0;
};

}  // namespace pqsign::falcon::gpu
