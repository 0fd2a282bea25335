// SamplerZ for a signature in each lane of L. Trying one candidate of every signature at once would make all wait for
// the unluckiest. So each signature in turn tries a whole vector of its own, and takes the first that is accepted.
#pragma once

#include <cstring>

#include "engine/core/base/secret.h"
#include "engine/schemes/falcon/candidate.h"

namespace pqsign::falcon {

template <class R>
PQ_INLINE double& lane_of(R& vector, int lane) {
  return reinterpret_cast<double*>(&vector)[lane];
}

template <class L, class Source = ChaCha<L>>
class LaneSampler {
  using Reals = typename L::Reals;
  static constexpr int lanes = lanes_of<Reals>;

 public:
  // Empties the lane's queue, and returns its source for starting.
  Source& restart(int lane) {
    queues_[lane].next = Queue::size;
    return queues_[lane].source;
  }

  // Bit i says that lane i has a signature. The other lanes get an integer near the centre.
  void select(uint32_t busy) { busy_ = busy; }

  template <class W>
  PQ_INLINE Complex<Reals> sample(const Complex<Reals>& centre, Leaf<W> leaf) {
    const Complex<Reals> below = integer_below(centre);
    Complex<Reals> r = centre - below;
    Complex<Reals> z{};
    sample_lanes(z.im, r.im, leaf);
    sample_lanes(z.re, r.re, leaf);
    return below + z;
  }

 private:
  struct Queue {
    static constexpr int fresh = block_candidates * L::width;
    static constexpr int size = lanes + fresh;

    alignas(Reals) double values[size];
    alignas(Reals) double coins[size];
    int next;
    Source source;
  };

  template <class W>
  PQ_INLINE void sample_lanes(Reals& z, Reals& r, Leaf<W>& leaf) {
    for (int lane = 0; lane < lanes; ++lane) {
      if ((busy_ >> lane & 1) == 0) continue;
      const int own = lanes_of<W> == 1 ? 0 : lane;
      lane_of(z, lane) =
          sample_one(queues_[lane], lane_of(r, lane), {lane_of(leaf.weight, own), lane_of(leaf.ccs, own)});
    }
  }

  PQ_INLINE static double sample_one(Queue& queue, double r, Leaf<double> leaf) {
    for (;;) {
      if (queue.next > Queue::fresh) draw(queue);
      Reals values;
      Reals coins;
      std::memcpy(&values, queue.values + queue.next, sizeof values);
      std::memcpy(&coins, queue.coins + queue.next, sizeof coins);
      const uint32_t accepted = L::signs(rejection_margin(values, coins, r, leaf));
      // Only the first counts. Those after it are tried again at another centre, so their fate here stays secret.
      const int rejected = declassified(__builtin_ctz(accepted | 1U << lanes));  // see rejection_margin
      if (__builtin_expect(rejected < lanes, 1) != 0) return queue.values[(queue.next += rejected + 1) - 1];
      queue.next += lanes;
    }
  }

  __attribute__((noinline)) static void draw(Queue& queue) {
    std::memcpy(queue.values, queue.values + Queue::fresh, sizeof(Reals));
    std::memcpy(queue.coins, queue.coins + Queue::fresh, sizeof(Reals));
    queue.next -= Queue::fresh;
    typename L::UnsignedVec block[block_words];
    queue.source.next(block);
    int32_t parts[3][block_candidates][L::width];
    PQ_UNROLL
    for (int i = 0; i < block_candidates; ++i) {
      auto* words = block + i * candidate_words;
      words[2] = candidate_z(words);
      PQ_UNROLL
      for (int part = 0; part < 3; ++part) std::memcpy(parts[part][i], words + 2 + part, sizeof *words);
    }
    for (int lane = 0; lane < L::width; ++lane) {
      PQ_UNROLL
      for (int i = 0; i < block_candidates; ++i) {
        queue.values[lanes + block_candidates * lane + i] = parts[0][i][lane];
        queue.coins[lanes + block_candidates * lane + i] = candidate_coin<double>(parts[1][i][lane], parts[2][i][lane]);
      }
    }
  }

  Queue queues_[lanes];
  uint32_t busy_;
};

}  // namespace pqsign::falcon
