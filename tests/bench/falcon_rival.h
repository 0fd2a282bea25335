// The paper's way to sign with Falcon, which lost: a warp for each signature (Seo, An and Choi, section 4.2.2). It is
// given what a warp can add to the paper's: its lanes draw 32 blocks, and try 32 candidates, at once.
#pragma once

#include "engine/schemes/falcon/gpu/plan.h"

namespace pqsign::falcon::gpu {

class WarpSampler {
 public:
  static constexpr int fresh = warp_size * block_candidates;

  struct Queue {
    double values[warp_size + fresh];
    double coins[warp_size + fresh];
  };

  PQ_DEVICE WarpSampler(const uint8_t* key, Queue& queue) : key_(key), queue_(queue) {}

  PQ_DEVICE Complex<double> sample(Complex<double> centre, Leaf<double> leaf) {
    const Complex<double> below = integer_below(centre);
    const double im = sample_one(centre.im - below.im, leaf);
    return below + Complex<double>{sample_one(centre.re - below.re, leaf), im};
  }

 private:
  PQ_DEVICE double sample_one(double r, Leaf<double> leaf) {
    for (;; next_ += warp_size) {
      if (next_ > fresh) draw();
      const int own = next_ + lane_index();
      const uint32_t accepted = ballot(rejection_margin(queue_.values[own], queue_.coins[own], r, leaf) < 0);
      if (accepted == 0) continue;
      next_ += warp_size - leading_zeros(accepted & -accepted);
      return queue_.values[next_ - 1];
    }
  }

  PQ_DEVICE void draw() {
    sync_warp();
    Warp::each(warp_size, [&](int i) {
      queue_.values[i] = queue_.values[fresh + i];
      queue_.coins[i] = queue_.coins[fresh + i];
    });
    Warp::each(warp_size, [&](int lane) {
      ChaCha<OneWord> stream{};
      stream.start(key_, blocks_ + lane);
      uint32_t block[block_words];
      stream.next(block);
      PQ_UNROLL
      for (int i = 0; i < block_candidates; ++i) {
        const uint32_t* words = block + i * candidate_words;
        const int at = warp_size + block_candidates * lane + i;
        queue_.values[at] = static_cast<int32_t>(candidate_z(words));
        queue_.coins[at] = candidate_coin<double>(static_cast<int32_t>(words[3]), static_cast<int32_t>(words[4]));
      }
    });
    blocks_ += warp_size;
    next_ -= fresh;
  }

  const uint8_t* key_;
  Queue& queue_;
  int next_ = warp_size + fresh;
  uint32_t blocks_ = 0;
};

template <class P>
struct SignInWarps {
  using Shared = std::array<WarpSampler::Queue, block_warps>;
  static constexpr int blocks_per_sm = 4;
  static constexpr bool long_running = true;

  SigningJob<P> job;
  ExpandedKey<P>* keys;
  Complex<double>* targets;

  uint32_t blocks() const { return divide_up<uint32_t>(job.messages.count, block_warps); }

  PQ_DEVICE void operator()(Shared& queues) const {
    const uint32_t item = grid_warp_index();
    if (item >= job.messages.count) return;
    const Array<Complex<double>> t{targets + size_t{item} * P::n};
    WarpSampler sampler(job.sampler_key(item), queues[warp_index()]);
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
      Warp::each(1, [&](int /*only*/) { job.hash_to_point(item, t); });
      const bool is_short = sample_preimage<P, Warp>(t, keys[job.messages.items[item].key], sampler) < 0;
      if (any_lane(is_short && lane_index() == 0 && job.encode(item, t))) return;
    }
    atomic_add(job.given_up, 1);
  }
};

// For a batch with one key.
template <class P, class DeviceStream>
void sign_in_warps(DeviceStream& stream, const Batch& batch, ByteView randomness, ByteSpan signatures) {
  Plan<P, DeviceStream>(stream).sign(batch, randomness, signatures, {}, [&](const SigningJob<P>& job, auto keys) {
    if constexpr (std::is_same_v<decltype(keys), WithTrees<P>>) {
      auto* targets = stream.template allocate<Complex<double>>(batch.items.size() * P::n, Secrecy::Secret);
      stream.launch(SignInWarps<P>{job, keys.keys, targets});
    }
  });
}

}  // namespace pqsign::falcon::gpu
