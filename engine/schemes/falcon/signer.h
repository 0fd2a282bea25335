// Sign (Algorithm 10) on the host, with a signature in each lane of L's vector of doubles.
#pragma once

#include <memory>

#include "engine/schemes/falcon/points.h"
#include "engine/schemes/falcon/preimage.h"
#include "engine/schemes/falcon/sampler.h"

namespace pqsign::falcon {

template <class L, class P>
class Signer {
  using Reals = typename L::Reals;
  using Fft = Fourier<P, Alone>;
  static constexpr size_t lanes = lanes_of<Reals>;

 public:
  // See cpu::Kernels.
  static bool sign(const keccak::Absorber& absorber, const Batch& batch, std::span<const uint32_t> order,
                   ByteView randomness, ByteSpan signatures) {
    const Points points(absorber, batch, randomness.data(), randomness_size);
    const auto signer = std::make_unique<Secret<Signer>>();
    const bool expanding = worth_expanding(order.size(), batch.private_keys.size() / P::private_key_size);
    for (size_t first = 0, count = 0; first < order.size(); first += count) {
      const uint32_t key = batch.items[order[first]].key;
      for (count = 1; count < lanes && first + count < order.size(); ++count) {
        if (expanding && batch.items[order[first + count]].key != key) break;
      }
      if (expanding && (first == 0 || batch.items[order[first - 1]].key != key)) {
        signer->value.expand(batch.private_key(key).data());
      }
      if (!signer->value.sign_lanes(batch, points, order.subspan(first, count), expanding, randomness, signatures)) {
        return false;
      }
    }
    return true;
  }

 private:
  bool sign_lanes(const Batch& batch, const Points& points, std::span<const uint32_t> items, bool expanded,
                  ByteView randomness, ByteSpan signatures) {
    points.sample(items, points_, lanes);
    for (size_t lane = 0; lane < items.size(); ++lane) {
      sampler_.restart(lane).start(&randomness[size_t{items[lane]} * randomness_size + salt_size]);
    }
    uint32_t busy = (1U << items.size()) - 1;
    for (int attempt = 0; busy != 0 && attempt < max_attempts; ++attempt) {
      sampler_.select(busy);
      for (int i = 0; i < P::n; ++i) {
        Reals c;
        PQ_UNROLL
        for (size_t lane = 0; lane < lanes; ++lane) lane_of(c, lane) = points_[i * lanes + lane];
        Fft::coefficient(t(), i) = c;
      }
      Reals excess = expanded ? attempt_with_tree() : attempt_without_tree(batch, items);
      for (size_t lane = 0; lane < items.size(); ++lane) {
        // How often a vector is too long does not depend on the key.
        if ((busy >> lane & 1) == 0 || !declassified(lane_of(excess, lane) < 0)) continue;
        if (encode(lane, points.salt(items[lane]), &signatures[size_t{items[lane]} * P::signature_size]))
          busy ^= 1U << lane;
      }
    }
    return busy == 0;
  }

  __attribute__((noinline)) void expand(const uint8_t* key) { key_.expanded.template expand<Alone>(key); }

  __attribute__((noinline)) Reals attempt_with_tree() {
    return sample_preimage<P, Alone>(t(), key_.expanded, sampler_);
  }

  __attribute__((noinline)) Reals attempt_without_tree(const Batch& batch, std::span<const uint32_t> items) {
    const Unfolding key{{{key_.own.basis}}, {key_.own.reals}};
    for (size_t lane = 0; lane < lanes; ++lane) {
      const uint8_t* encoded = batch.private_key(batch.items[items[lane < items.size() ? lane : 0]].key).data();
      key.basis().template decode<Alone>(encoded,
                                         [&](Reals& to, double value) PQ_INLINE_LAMBDA { lane_of(to, lane) = value; });
    }
    key.expand();
    return sample_preimage<P, Alone>(t(), key, sampler_);
  }

  bool encode(size_t lane, const uint8_t* salt, uint8_t* signature) {
    int32_t s2[P::n];
    for (int i = 0; i < Fft::m; ++i) {
      Complex<Reals>& pair = t_[Fft::place(i)];
      s2[i] = static_cast<int32_t>(lane_of(pair.re, lane));
      s2[Fft::m + i] = static_cast<int32_t>(lane_of(pair.im, lane));
    }
    declassify(s2, sizeof s2);  // it is the signature
    signature[0] = P::signature_header;
    std::memcpy(signature + salt_offset, salt, salt_size);
    return compress_vartime<P>(signature, [&](int i) PQ_INLINE_LAMBDA { return s2[i]; });
  }

  Array<Complex<Reals>> t() { return {t_}; }

  using Unfolding = UnfoldingKey<P, Alone, Reals>;

  Complex<Reals> t_[P::n];
  int16_t points_[(P::n + Points::overrun) * lanes];
  LaneSampler<L> sampler_;
  union {
    struct {
      Complex<Reals> basis[Basis<P, Reals>::size];
      Reals reals[Unfolding::real_count];
    } own;
    ExpandedKey<P> expanded;
  } key_;
};

}  // namespace pqsign::falcon
