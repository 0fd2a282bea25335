// Sign (Algorithm 10), with a thread for each signature.
#pragma once

#include "engine/schemes/falcon/gpu/point.h"
#include "engine/schemes/falcon/gpu/sampler.h"
#include "engine/schemes/falcon/preimage.h"

namespace pqsign::falcon::gpu {

// A warp for each key.
template <class P>
struct ExpandKeys {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const uint8_t* encoded;
  ExpandedKey<P>* keys;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_warps); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t key = grid_warp_index();
    if (key < count) keys[key].template expand<Warp>(encoded + key * P::private_key_size);
  }
};

// These two give a thread its key, ready for one attempt.
template <class P>
struct WithTrees {
  ExpandedKey<P>* keys;

  PQ_DEVICE ExpandedKey<P>& prepare(uint32_t /*thread*/, uint32_t key) const { return keys[key]; }
};

template <class P>
struct WithoutTrees {
  using Key = UnfoldingKey<P, Thread, double, warp_size>;

  const uint8_t* encoded;
  ThreadArrays<Complex<double>, Basis<P, double>::size> bases;
  ThreadArrays<double, Key::real_count> reals;

  PQ_DEVICE Key prepare(uint32_t thread, uint32_t key) const {
    const Key own{{bases.of(thread)}, reals.of(thread)};
    own.basis().template decode<Alone>(encoded + size_t{key} * P::private_key_size,
                                       [](double& to, double value) { to = value; });
    own.expand();
    return own;
  }
};

// What signing reads and writes, whichever way it is spread over threads.
template <class P>
struct SigningJob {
  Messages messages;
  const uint8_t* randomness;
  uint8_t* signatures;
  uint32_t* given_up;

  PQ_DEVICE const uint8_t* salt(uint32_t item) const {
    return messages.salt(item, randomness + size_t{item} * randomness_size);
  }

  PQ_DEVICE const uint8_t* sampler_key(uint32_t item) const {
    return randomness + size_t{item} * randomness_size + salt_size;
  }

  template <class Poly>
  PQ_DEVICE void hash_to_point(uint32_t item, Poly t) const {
    messages.hash_to_point<P>(item, salt(item), [&](int i, int16_t c) { Fourier<P, Alone>::coefficient(t, i) = c; });
  }

  template <class Poly>
  PQ_DEVICE bool encode(uint32_t item, Poly s2) const {
    uint8_t* signature = signatures + size_t{item} * P::signature_size;
    const uint8_t* own_salt = salt(item);
    signature[0] = P::signature_header;
    for (int i = 0; i < salt_size; ++i) signature[salt_offset + i] = own_salt[i];
    return compress_vartime<P>(signature,
                               [&](int i) { return static_cast<int32_t>(Fourier<P, Alone>::coefficient(s2, i)); });
  }
};

template <class P, class Keys>
struct SignItems {
  using Shared = Rings;
  static constexpr int blocks_per_sm = 4;
  static constexpr bool long_running = true;
  using Targets = ThreadArrays<Complex<double>, P::n>;

  SigningJob<P> job;
  Keys keys;
  Targets targets;

  uint32_t blocks() const { return divide_up<uint32_t>(job.messages.count, block_threads); }

  PQ_DEVICE void operator()(Shared& rings) const {
    const uint32_t item = grid_thread_index();
    if (item >= job.messages.count) return;
    const auto t = targets.of(item);
    ChaCha<OneWord> stream{};
    stream.start(job.sampler_key(item));
    Sampler sampler(stream, rings);
    PQ_NO_UNROLL
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
      job.hash_to_point(item, t);
      auto&& key = keys.prepare(item, job.messages.items[item].key);
      // How often a vector is too long does not depend on the key.
      if (sample_preimage<P, Thread>(t, key, sampler) < 0 && job.encode(item, t)) return;
    }
    atomic_add(job.given_up, 1);
  }
};

}  // namespace pqsign::falcon::gpu
