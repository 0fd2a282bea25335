// Key generation on the GPU: each block takes one seed after another from a queue.
#pragma once

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/gpu/stream.h"
#include "engine/schemes/falcon/keygen/generator.h"

namespace pqsign::falcon::keygen::device {

// The team of a block's threads; see team.h.
struct Block {
  using Lanes = keccak::OneLane;
  using Run = ScalarRun<3>;  // odd, so that the lanes of a warp read from different banks

  template <class Step>
  PQ_DEVICE static void each(int count, Step step) {
    PQ_NO_UNROLL
    for (int i = gpu::thread_index(); i < count; i += gpu::block_threads) step(i);
    sync();
  }

  template <class Step>
  PQ_DEVICE static void each(int rows, int columns, Step step) {
    each(rows * columns, [&](unsigned i) { step(i / columns, i % columns); });
  }

  PQ_DEVICE static void sync() { gpu::sync_block(); }
  PQ_DEVICE static bool leads() { return gpu::thread_index() == 0; }
  PQ_DEVICE static bool declassified(bool verdict) { return verdict; }
};

template <class P>
struct GenerateKeys {
  static constexpr int blocks_per_sm = P::n == 512 ? 4 : 3;
  static constexpr bool long_running = true;

  struct Shared {
    NearMemory<P> near;
    uint32_t key;
  };

  struct Schedule {
    uint32_t blocks;
    uint32_t keys;
    uint32_t candidates;  // the most for one key
    uint32_t* next_key;
    uint32_t* given_up;
  };

  Schedule schedule;
  const uint8_t* seeds;
  FarMemory<P>* memories;  // one for each block
  uint8_t* public_keys;
  uint8_t* private_keys;  // may be null

  uint32_t blocks() const { return schedule.blocks; }

  PQ_DEVICE void operator()(Shared& shared) const {
    Generator<Block, P> generator(shared.near, memories[gpu::block_index()]);
    for (;;) {
      Block::each(1, [&](int /*only*/) { shared.key = gpu::atomic_add(schedule.next_key, 1); });
      const size_t key = shared.key;
      if (key >= schedule.keys) return;
      const bool made =
          generator.generate(seeds + key * seed_size, schedule.candidates, public_keys + key * P::public_key_size,
                             private_keys == nullptr ? nullptr : private_keys + key * P::private_key_size);
      if (!made && Block::leads()) gpu::atomic_add(schedule.given_up, 1);
    }
  }
};

// One key pair for each of at least one seed. `private_keys` may be empty.
template <class P, class DeviceStream>
void generate(DeviceStream& stream, ByteView seeds, ByteSpan public_keys, ByteSpan private_keys,
              uint32_t candidates = max_candidates) {
  using gpu::Secrecy;
  const auto keys = static_cast<uint32_t>(seeds.size() / seed_size);
  const uint32_t blocks = std::min(keys, stream.multiprocessors() * GenerateKeys<P>::blocks_per_sm);
  auto* counters = stream.template allocate<uint32_t>(2);
  stream.zero(counters, 2 * sizeof *counters);
  const GenerateKeys<P> kernel{
      .schedule = {blocks, keys, candidates, &counters[0], &counters[1]},
      .seeds = stream.upload(seeds, Secrecy::Secret),
      .memories = stream.template allocate<FarMemory<P>>(blocks, Secrecy::Secret),
      .public_keys = stream.template allocate<uint8_t>(public_keys.size()),
      .private_keys =
          private_keys.empty() ? nullptr : stream.template allocate<uint8_t>(private_keys.size(), Secrecy::Secret)};
  stream.launch(kernel);
  stream.download(public_keys, kernel.public_keys);
  if (kernel.private_keys != nullptr) stream.download(private_keys, kernel.private_keys);
  if (stream.finish(kernel.schedule.given_up) != 0)
    throw DeviceError("key generation found no acceptable key on the GPU");
}

}  // namespace pqsign::falcon::keygen::device
