// Whether signing time tells one fixed key from random keys, for the devices that Valgrind cannot run. It is Welch's
// t-test, as in Reparaz, Balasch and Verbauwhede's dudect: |t| above 4.5 suggests a leak.
// Usage: timing DEVICE SECONDS
#include <cmath>
#include <cstdio>
#include <random>

#include "engine/devices.h"
#include "engine/host_block.h"
#include "engine/mldsa/parameters.h"
#include "engine/random.h"

namespace pqsign {
namespace {

using Clock = std::chrono::steady_clock;

struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    ++count;
    sum += value;
    squares += value * value;
  }
  double mean() const { return sum / count; }
  double variance_of_mean() const { return (squares / count - mean() * mean()) / count; }
};

void compare(Backend& backend, const Algorithm& algorithm, double seconds) {
  constexpr size_t key_count = 256;
  constexpr size_t count = 16;
  Bytes seeds(key_count * algorithm.seed_size);
  fill_random(seeds);
  Bytes public_keys(key_count * algorithm.public_key_size);
  Bytes keys(key_count * algorithm.private_key_size);
  backend.generate({algorithm, seeds, public_keys, keys});

  HostBlock block(backend.host_memory());
  const auto [key, randomness, signatures] = block.divide(
      std::array{algorithm.private_key_size, count * algorithm.randomness_size, count * algorithm.signature_size});
  const std::vector<Item> items(count, {0, 0, 0, MessageForm::Whole});
  std::mt19937 random(std::random_device{}());
  std::array<Moments, 2> classes;
  for (const auto end = Clock::now() + std::chrono::duration<double>(seconds); Clock::now() < end;) {
    const size_t which = random() % 2;
    std::ranges::copy(element(ByteView(keys), which * (random() % key_count), key.size()), key.begin());
    std::fill_n(key.begin(), mldsa::seed_size, 0);  // rho is public, and its sampling takes the time it takes
    fill_random(randomness);
    const auto start = Clock::now();
    backend.sign({algorithm, items, {}, {}, key}, randomness, signatures);
    classes[which].add(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  const double error = std::sqrt(classes[0].variance_of_mean() + classes[1].variance_of_mean());
  std::printf("%s %s: t = %+.2f over %.0f batches; a difference of %.1f%% would show\n", backend.info().name.c_str(),
              std::string(algorithm.name).c_str(), (classes[0].mean() - classes[1].mean()) / error,
              classes[0].count + classes[1].count, 450 * error / classes[0].mean());
}

}  // namespace
}  // namespace pqsign

int main(int argc, char** argv) {
  using namespace pqsign;
  if (argc != 3) return std::fputs("usage: timing DEVICE SECONDS\n", stderr) < 0 ? 1 : 2;
  const Devices devices({.names = argv[1]}, nullptr);
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.post_quantum()) compare(*devices.list()[0]->backend, algorithm, std::stod(argv[2]));
  }
}
