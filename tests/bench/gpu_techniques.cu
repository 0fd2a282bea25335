// Times the shipped signing kernel against its rivals on the same work, and checks that all give the same bytes.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "engine/core/gpu/cuda_stream.cuh"
#include "tests/bench/gpu_rivals.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

namespace pqsign::mldsa::gpu {
namespace {

using cuda::check;

// One stage of a round as a kernel of its own, with the block's shared memory kept in device memory in between.
template <class Signer, int Index>
struct Stage {
  using Shared = typename Signer::Shared;
  static constexpr int blocks_per_sm = Signer::blocks_per_sm;

  Signer signer;
  Shared* saved;
  uint32_t round;
  uint32_t* busy_blocks;

  uint32_t blocks() const { return signer.blocks(); }

  PQ_DEVICE static void copy(Shared& to, const Shared& from, size_t size) {
    for (size_t i = threadIdx.x; i < size / 4; i += blockDim.x) {
      reinterpret_cast<uint32_t*>(&to)[i] = reinterpret_cast<const uint32_t*>(&from)[i];
    }
    sync_block();
  }

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t turn = (warp_index() + block_index()) % block_warps;
    copy(shared, saved[block_index()], Index == 3 ? sizeof(Shared) : sizeof(AttemptPool));
    if (Index == 0 && turn == 0) shared.pool.next_round(signer.schedule, round == 0);
    sync_block();
    if constexpr (Index == 0) signer.expand_masks(shared, turn);
    if constexpr (Index == 1) signer.commit(shared, turn);
    if (Index == 2 && turn == 0) signer.challenge(shared);
    if constexpr (Index == 3) signer.respond(shared);
    sync_block();
    if (Index == 0 && threadIdx.x == 0 && shared.pool.live() > 0) atomic_add(busy_blocks + round, 1);
    copy(saved[block_index()], shared, Index == 2 ? sizeof(Shared) : sizeof(AttemptPool));
  }
};

double signing_ms = 0;  // of the last batch, without its copies and its other kernels

template <bool Fused>
class TimingStream : public cuda::CudaStream {
 public:
  using CudaStream::CudaStream;
  using CudaStream::launch;

  template <class P, class Techniques>
  void launch(const SignItems<P, Techniques>& signer) {
    check(cudaStreamSynchronize(handle()), "wait");
    const auto start = std::chrono::steady_clock::now();
    if constexpr (Fused) {
      CudaStream::launch(signer);
    } else {
      launch_stages(signer);
    }
    check(cudaStreamSynchronize(handle()), "wait");
    signing_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  template <class Signer>
  void launch_stages(const Signer& signer) {
    auto* saved = allocate<typename Signer::Shared>(signer.blocks(), Secrecy::Secret);
    auto* busy = allocate<uint32_t>(max_attempts);
    zero(busy, max_attempts * sizeof *busy);
    for (uint32_t round = 0, left = 1; left != 0 && round < max_attempts; ++round) {
      launch(Stage<Signer, 0>{signer, saved, round, busy});
      download({reinterpret_cast<uint8_t*>(&left), sizeof left}, reinterpret_cast<uint8_t*>(busy + round));
      if (left == 0) break;
      launch(Stage<Signer, 1>{signer, saved, round, busy});
      launch(Stage<Signer, 2>{signer, saved, round, busy});
      launch(Stage<Signer, 3>{signer, saved, round, busy});
    }
  }
};

template <class P>
class Comparison {
 public:
  void run() {
    std::printf("ML-DSA-%-38d %22s %22s\n", P::set, "ns each, 131,072 items", "ms, 1,000 items");
    time<true>("shipped", ShippedTechniques{});
    time<true>("c s by the NTT", Rival<IntegerNtt, NttProduct>{});
    time<true>("c s by the packed sparse sum", Rival<IntegerNtt, PackedSparseProduct<P>>{});
    time<true>("A y by the tensor NTT", Rival<TensorNtt, TensorProduct>{});
    time<true>("task fusion without speculation", ShippedTechniques{.speculation = 1});
    time<false>("speculation without task fusion", ShippedTechniques{});
  }

 private:
  template <bool Fused, class Techniques>
  void time(const char* name, Techniques techniques) {
    TimingStream<Fused> stream(0);
    const auto median_ms = [&](size_t count) {
      std::array<double, 5> times{};
      for (double& time : times) {
        const ByteSpan signatures = ByteSpan(signatures_).first(count * P::signature_size);
        Plan<P, TimingStream<Fused>, Techniques>(stream, techniques)
            .sign(work_.batch(0, count), ByteView(work_.randomness).first(count * rnd_size), signatures, {});
        time = signing_ms;
      }
      std::sort(times.begin(), times.end());
      return times[times.size() / 2];
    };
    const double small = median_ms(1000);
    const double large = median_ms(items);
    if (expected_.empty()) expected_ = signatures_;
    if (signatures_ != expected_) throw std::runtime_error(std::string(name) + " gave other signatures");
    std::printf("  %-43s %22.1f %22.2f\n", name, large * 1e6 / items, small);
  }

  static constexpr size_t items = 131072;
  const test::Workload work_ =
      test::Workload::seeded(test::algorithm_named("ml-dsa-" + std::to_string(P::set)), items, 1, true);
  Bytes signatures_ = Bytes(items * P::signature_size);
  Bytes expected_;
};

}  // namespace
}  // namespace pqsign::mldsa::gpu

int main() {
  using namespace pqsign::mldsa;
  gpu::Comparison<MlDsa44>().run();
  gpu::Comparison<MlDsa65>().run();
  gpu::Comparison<MlDsa87>().run();
}
