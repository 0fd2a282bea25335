// Times the shipped signing kernels against their rivals on the same work, and checks that all give the same bytes.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "engine/core/gpu/cuda_stream.cuh"
#include "tests/bench/gpu_rivals.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

namespace pqsign::mldsa::gpu {
namespace {

// Times a batch from the launch of SeedItems to the download, and so without its copies and its keys.
class TimingStream : public cuda::CudaStream {
 public:
  using CudaStream::CudaStream;
  using CudaStream::launch;

  template <class P>
  void launch(const SeedItems<P>& kernel) {
    start_ = when_idle();
    CudaStream::launch(kernel);
  }

  void download(ByteSpan host, const uint8_t* device) override {
    if (host.size() > sizeof(uint32_t)) signing_ = when_idle() - start_;  // not finish()'s word
    CudaStream::download(host, device);
  }

  double signing_ms() const { return signing_.count(); }

 private:
  std::chrono::steady_clock::time_point when_idle() const {
    wait();
    return std::chrono::steady_clock::now();
  }

  std::chrono::steady_clock::time_point start_;
  std::chrono::duration<double, std::milli> signing_{};
};

template <class P>
class Comparison {
 public:
  void run() {
    std::printf("ML-DSA-%-38d %22s %22s\n", P::set, "ns each, 32,768 items", "ms, 1,000 items");
    time("shipped", ShippedTechniques{});
    time("c s by the NTT", Rival<IntegerNtt, NttProduct>{});
    time("c s by the packed sparse sum", Rival<IntegerNtt, PackedSparseProduct<P>>{});
    time("A y by the tensor NTT", Rival<TensorNtt, TensorProduct>{});
    time("one attempt a round", ShippedTechniques{.pace = {.haste = 0}});
  }

 private:
  template <class Techniques>
  void time(const char* name, Techniques techniques) {
    TimingStream stream(0);
    const auto median_ms = [&](size_t count) {
      std::array<double, 5> times{};
      for (double& time : times) {
        const ByteSpan signatures = ByteSpan(signatures_).first(count * P::signature_size);
        Plan<P, TimingStream, Techniques>(stream, techniques)
            .sign(work_.batch(0, count), ByteView(work_.randomness).first(count * rnd_size), signatures, {});
        time = stream.signing_ms();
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

  static constexpr size_t items = 32768;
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
