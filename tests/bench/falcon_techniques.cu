// Times Falcon's signing with a thread for each signature against its rival, a warp for each, copies included. Checks
// that both give the same bytes.
#include <chrono>
#include <cstdio>

#include "engine/core/base/random.h"
#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/core/scheme/key.h"
#include "engine/device/host_block.h"
#include "tests/bench/falcon_rival.h"
#include "tests/support/algorithms.h"

namespace pqsign::falcon::gpu {
namespace {

template <class Action>
double best_milliseconds(Action action) {
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int round = 0; round < 4; ++round) {
    const auto start = std::chrono::steady_clock::now();
    action();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

template <class P>
void compare(size_t count) {
  const Algorithm& algorithm = test::algorithm_named("falcon-" + std::to_string(P::set));
  const Key key = test::completed_key(algorithm, Bytes(seed_size), {});
  const std::vector<Item> items(count, {0, 0, 0, MessageForm::Whole});
  const Batch batch{algorithm, items, {}, key.public_key, key.private_key};
  HostBlock block(cuda::pinned_memory(0));
  const auto arrays =
      block.divide(std::array{count * randomness_size, count * P::signature_size, count * P::signature_size});
  fill_random(arrays[0]);

  cuda::CudaStream stream(0);
  const double threads =
      best_milliseconds([&] { Plan<P, cuda::CudaStream>(stream).sign(batch, arrays[0], arrays[1], {}); });
  const double warps = best_milliseconds([&] { sign_in_warps<P>(stream, batch, arrays[0], arrays[2]); });
  if (as_text(arrays[1]) != as_text(arrays[2])) throw std::runtime_error("the two ways gave other bytes");
  std::printf("Falcon-%-4d %6zu signatures: %7.2f ms with a thread each, %7.2f with a warp\n", P::set, count, threads,
              warps);
}

}  // namespace
}  // namespace pqsign::falcon::gpu

int main() {
  using namespace pqsign::falcon;
  for (const size_t count : {1024, 8192, 65536}) {
    gpu::compare<Falcon512>(count);
    gpu::compare<Falcon1024>(count);
  }
}
