// Verify (Algorithm 16), with a thread for each key and then for each signature.
#pragma once

#include "engine/schemes/falcon/encoding.h"
#include "engine/schemes/falcon/gpu/point.h"
#include "engine/schemes/falcon/recovery.h"

namespace pqsign::falcon::gpu {

// After h comes a flag that says whether the key is well formed.
template <class P>
using PublicKeys = ThreadArrays<int16_t, P::n + 1>;

template <class P>
struct TransformKeys {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 8;

  uint32_t count;
  const uint8_t* encoded;
  PublicKeys<P> keys;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const uint32_t key = grid_thread_index();
    if (key >= count) return;
    const auto h = keys.of(key);
    h[P::n] = decode_public_key<P>(encoded + size_t{key} * P::public_key_size, h);
    transform_h<OneShort, P, Thread>(h);
  }
};

template <class P>
struct VerifyItems {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 4;
  using Polynomials = ThreadArrays<int16_t, 2 * P::n>;

  Messages messages;
  const uint8_t* signatures;
  PublicKeys<P> keys;
  Polynomials polynomials;
  uint8_t* verdicts;

  uint32_t blocks() const { return divide_up<uint32_t>(messages.count, block_threads); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const uint32_t item = grid_thread_index();
    if (item >= messages.count) return;
    const uint8_t* signature = signatures + size_t{item} * P::signature_size;
    const uint8_t* salt = messages.salt(item, signature + salt_offset);
    const auto h = keys.of(messages.items[item].key);
    const auto s = polynomials.of(item);
    const auto c = s.from(P::n);

    int32_t norm = 0;
    const auto word_at = [&](int offset) { return swap_bytes(load_unaligned_word(signature + offset)); };
    const auto put = [&](int i, int value) {
      s[i] = static_cast<int16_t>(value);
      norm = add_square(norm, value);
    };
    bool valid = h[P::n] != 0 && decompress_vartime<P>(word_at, put);
    for (int i = 0; i < salt_size; i += 8) {
      valid &= load_unaligned_word(salt + i) == load_unaligned_word(signature + salt_offset + i);
    }
    if (!valid) return;

    times_h<OneShort, P, Thread>(s, h);
    messages.hash_to_point<P>(item, salt, [&](int i, int16_t value) { c[i] = value; });
    PQ_NO_UNROLL
    for (int first = 0; first < P::n; first += 16) {
      PQ_UNROLL
      for (int i = first; i < first + 16; ++i)
        norm = add_square(norm, Field<OneShort>::reduce(static_cast<int16_t>(c[i] - s[i])));
    }
    verdicts[item] = norm <= P::norm_bound;
  }
};

}  // namespace pqsign::falcon::gpu
