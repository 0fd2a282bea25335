// Times each of ML-KEM's kernels with the shipped NTT and with its rival, and checks that both give the same bytes.
#include <chrono>
#include <cstdio>
#include <map>
#include <numeric>

#include "engine/core/base/random.h"
#include "engine/core/gpu/cuda_stream.cuh"
#include "tests/bench/mlkem_rival.h"
#include "tests/support/algorithms.h"

namespace pqsign::mlkem::gpu {
namespace {

constexpr uint32_t item_count = 131072;

// Kernel: nothing but transforms, there and back.
template <class Ntt>
struct RoundTrips {
  struct Shared {
    Exchange exchanges[block_warps];
  };
  static constexpr int blocks_per_sm = 4;
  static constexpr int trips = 50;

  int32_t* sums;

  uint32_t blocks() const { return item_count / block_warps; }

  PQ_DEVICE void operator()(Shared& shared) const {
    Exchange& exchange = shared.exchanges[warp_index()];
    Slice f = make_slice([&](int j) { return thread_index() + j; });
    PQ_NO_UNROLL
    for (int trip = 0; trip < trips; ++trip) {
      f = Ntt::forward(make_slice([&](int j) { return f[j] & 2047; }), exchange);
      f = Ntt::inverse(make_slice([&](int j) { return f[j] & 2047; }), exchange);
    }
    sums[grid_thread_index()] = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7];
  }
};

// Keeps the shortest time of each kernel, by its name.
class TimingStream : public cuda::CudaStream {
 public:
  using CudaStream::CudaStream;

  template <class Kernel>
  void launch(const Kernel& kernel) {
    std::string name = __PRETTY_FUNCTION__;
    name = name.substr(name.find("Kernel = "));
    name = name.substr(0, name.find_first_of("<]"));
    cuda::check(cudaStreamSynchronize(handle()), "wait");
    const auto start = std::chrono::steady_clock::now();
    CudaStream::launch(kernel);
    cuda::check(cudaStreamSynchronize(handle()), "wait");
    const double each =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / item_count;
    double& best = nanoseconds.try_emplace(name.substr(name.rfind(':') + 1), each).first->second;
    best = std::min(best, each);
  }

  std::map<std::string, double> nanoseconds;
};

// Every operation, with a key for each item. Returns all that they made.
template <class P, class Ntt>
Bytes run_everything(TimingStream& stream, ByteView seeds) {
  const Algorithm& algorithm = test::algorithm_named("ml-kem-" + std::to_string(P::set));
  std::vector<uint32_t> items(item_count);
  std::iota(items.begin(), items.end(), 0);
  Bytes public_keys(size_t{item_count} * P::public_key_size);
  Bytes private_keys(size_t{item_count} * P::private_key_size);
  Bytes ciphertexts(size_t{item_count} * P::ciphertext_size);
  Bytes sent(item_count * seed_size);
  Bytes received(sent.size());
  Plan<P, TimingStream, Ntt> plan(stream);
  for (int round = 0; round < 2; ++round) {
    plan.generate({algorithm, seeds, public_keys, private_keys});
    plan.encapsulate({algorithm, items, public_keys}, seeds.first(sent.size()), ciphertexts, sent);
    plan.decapsulate({algorithm, items, private_keys}, ciphertexts, received);
    stream.launch(RoundTrips<Ntt>{stream.allocate<int32_t>(item_count * warp_size)});
    stream.finish(nullptr);
  }
  if (received != sent) throw std::runtime_error("decapsulation gave other secrets");
  return joined(ciphertexts, sent);
}

template <class P>
void compare() {
  Bytes seeds(item_count * key_seed_size);
  fill_random(seeds);
  TimingStream tensor(0);
  TimingStream integer(0);
  if (run_everything<P, TensorNtt>(tensor, seeds) != run_everything<P, IntegerNtt>(integer, seeds)) {
    throw std::runtime_error("the two NTTs gave other bytes");
  }
  std::printf("ML-KEM-%-4d ns an item   tensor  integer   (RoundTrips is 100 transforms)\n", P::set);
  for (const auto& [kernel, time] : tensor.nanoseconds) {
    std::printf("  %-20s %8.2f %8.2f\n", kernel.c_str(), time, integer.nanoseconds.at(kernel));
  }
}

}  // namespace
}  // namespace pqsign::mlkem::gpu

int main() {
  using namespace pqsign::mlkem;
  gpu::compare<MlKem512>();
  gpu::compare<MlKem768>();
  gpu::compare<MlKem1024>();
}
