// The kernels of K-PKE (FIPS 203, section 5). A warp does the arithmetic of each item.
#pragma once

#include "engine/schemes/mlkem/gpu/hashing.h"

namespace pqsign::mlkem::gpu {

// What the kernels that need noise have in common: a thread samples each of an item's `Polys` polynomials, which stay
// in shared memory.
template <class P, uint32_t Polys>
struct NoisyItems {
  static constexpr uint32_t block_items = block_threads / Polys;
  using Noise = NoiseBytes<P::eta1>;
  struct Shared {
    Exchange exchanges[block_warps];
    Noise noise[block_items][Polys];
  };
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  Input noise_seeds;

  uint32_t blocks() const { return divide_up(count, block_items); }

  // Calls `action(item, noise, exchange)` with a whole warp.
  template <class Action>
  PQ_DEVICE void for_each_item(Shared& shared, Action action) const {
    const uint32_t first = block_index() * block_items;
    const uint32_t slots = count - first < block_items ? count - first : block_items;
    if (const uint32_t slot = thread_index() / Polys; slot < slots) {
      shared.noise[slot][thread_index() % Polys].sample(noise_seeds[first + slot], thread_index() % Polys);
    }
    sync_block();
    PQ_NO_UNROLL
    for (uint32_t slot = warp_index(); slot < slots; slot += block_warps) {
      action(size_t{first + slot}, shared.noise[slot], shared.exchanges[warp_index()]);
    }
  }
};

// Kernel: Algorithm 13 from line 8, and Algorithm 16 except for H(ek).
template <class P, class Ntt>
struct CompleteKeys : NoisyItems<P, 2 * P::k> {
  using Base = NoisyItems<P, 2 * P::k>;

  Input rho;
  Input z;
  const Entry* matrices;
  Output public_keys;
  Output private_keys;  // null if they are not wanted

  PQ_DEVICE void operator()(typename Base::Shared& shared) const {
    this->for_each_item(shared, [&](size_t key, const typename Base::Noise* noise, Exchange& exchange) {
      const bool both = private_keys.first != nullptr;
      const auto transformed = [&](int i) { return Ntt::forward(noise[i].template read<P::eta1>(), exchange); };
      const Multiplier<P::k> s_hat([&](int i) {
        const Slice row = transformed(i);
        if (both) encode_row(row, private_keys[key], i);
        return row;
      });
      PQ_NO_UNROLL
      for (int i = 0; i < P::k; ++i) {
        const Entry* row = matrices + (key * P::k + i) * P::k;
        const Slice t_hat = add(s_hat.dot([&](int j) { return row[j].read(); }), transformed(P::k + i));
        encode_row(t_hat, public_keys[key], i);
        if (both) encode_row(t_hat, private_keys[key] + P::ek_offset, i);
      }
      warp_copy(public_keys[key] + P::rho_offset, rho[key], seed_size);
      if (!both) return;
      warp_copy(private_keys[key] + P::ek_offset + P::rho_offset, rho[key], seed_size);
      warp_copy(private_keys[key] + P::z_offset, z[key], seed_size);
    });
  }
};

// Kernel: Algorithm 14 from line 9.
template <class P, class Ntt>
struct Encrypt : NoisyItems<P, 2 * P::k + 1> {
  using Base = NoisyItems<P, 2 * P::k + 1>;

  const uint32_t* items;
  Input public_keys;
  const Entry* matrices;
  Input messages;
  Output ciphertexts;

  PQ_DEVICE void operator()(typename Base::Shared& shared) const {
    this->for_each_item(shared, [&](size_t item, const typename Base::Noise* noise, Exchange& exchange) {
      const size_t key = items[item];
      const Multiplier<P::k> y_hat([&](int i) { return Ntt::forward(noise[i].template read<P::eta1>(), exchange); });
      const auto with_noise = [&](const Slice& product, int i) {
        return add(Ntt::inverse(product, exchange), noise[P::k + i].template read<P::eta2>());
      };
      PQ_NO_UNROLL
      for (int i = 0; i < P::k; ++i) {
        const Entry* column = matrices + key * P::k * P::k + i;
        const Slice u = with_noise(y_hat.dot([&](int j) { return column[j * P::k].read(); }), i);
        compress_and_encode<P::du>(u, ciphertexts[item] + i * packed_size(P::du));
      }
      const Slice v = with_noise(y_hat.dot([&](int j) { return decode_row(public_keys[key], j); }), P::k);
      compress_and_encode<P::dv>(add(v, decode_and_decompress<1>(messages[item])), ciphertexts[item] + P::v_offset);
    });
  }
};

// Kernel: Algorithm 15.
template <class P, class Ntt>
struct Decrypt {
  struct Shared {
    Exchange exchanges[block_warps];
  };
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const uint32_t* items;
  Input private_keys;
  Input ciphertexts;
  Output messages;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_warps); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const size_t item = grid_warp_index();
    if (item >= count) return;
    Exchange& exchange = shared.exchanges[warp_index()];
    const Multiplier<P::k> u_hat([&](int i) {
      return Ntt::forward(decode_and_decompress<P::du>(ciphertexts[item] + i * packed_size(P::du)), exchange);
    });
    const uint8_t* s_hat = private_keys[items[item]];
    const Slice product = Ntt::inverse(u_hat.dot([&](int i) { return decode_row(s_hat, i); }), exchange);
    const Slice v = decode_and_decompress<P::dv>(ciphertexts[item] + P::v_offset);
    compress_and_encode<1>(make_slice([&](int j) { return v[j] - product[j]; }), messages[item]);
  }
};

}  // namespace pqsign::mlkem::gpu
