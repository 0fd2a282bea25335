// Whether time tells one fixed key from random keys, or good ciphertexts from changed ones, for the devices that
// Valgrind cannot run. It is Welch's t-test, as in Reparaz, Balasch and Verbauwhede's dudect: |t| above 4.5 suggests a
// leak. Usage: timing DEVICE SECONDS
#include <cmath>
#include <cstdio>
#include <random>

#include "engine/core/base/random.h"
#include "engine/device/devices.h"
#include "engine/device/host_block.h"
#include "engine/schemes/mldsa/parameters.h"
#include "engine/schemes/mlkem/parameters.h"
#include "engine/schemes/table.h"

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

class Comparison {
 public:
  Comparison(Backend& backend, const Algorithm& algorithm, double seconds)
      : backend_(backend), algorithm_(algorithm), seconds_(seconds), block_(backend.host_memory()) {
    Bytes seeds(key_count * algorithm.seed_size);
    fill_random(seeds);
    backend.generate({algorithm, seeds, public_keys_, private_keys_});
  }

  void signing() {
    const auto arrays = block_.divide(
        std::array{algorithm_.private_key_size, count * algorithm_.randomness_size, count * algorithm_.signature_size});
    const ByteSpan key = arrays[0], randomness = arrays[1], signatures = arrays[2];
    const std::vector<Item> items(count, {0, 0, 0, MessageForm::Whole});
    const auto prepare = [&](size_t which) {
      choose_key(which, key, 0);
      fill_random(randomness);
    };
    compare("keys", prepare, [&] { backend_.sign({algorithm_, items, {}, {}, key}, randomness, signatures); });
  }

  void decapsulation() {
    const auto arrays = block_.divide(
        std::array{algorithm_.private_key_size, count * algorithm_.ciphertext_size, count * algorithm_.secret_size});
    const ByteSpan key = arrays[0], ciphertexts = arrays[1], secrets = arrays[2];
    const std::vector<uint32_t> items(count);
    const auto decapsulate = [&] { backend_.decapsulate({algorithm_, items, key}, ciphertexts, secrets); };

    Bytes randomness(count * algorithm_.randomness_size);
    const auto good_or_changed = [&](size_t which) {
      fill_random(randomness);
      backend_.encapsulate({algorithm_, items, ByteView(public_keys_).first(algorithm_.public_key_size)}, randomness,
                           ciphertexts, secrets);
      for (size_t i = 0; i < count; ++i) {
        element(ciphertexts, i, algorithm_.ciphertext_size)[random_() % algorithm_.ciphertext_size] ^= which;
      }
    };
    std::copy_n(private_keys_.begin(), key.size(), key.begin());
    compare("ciphertexts", good_or_changed, decapsulate);

    const auto fixed_or_random = [&](size_t which) {
      choose_key(which, key, key.size() - 3 * mlkem::seed_size);
      fill_random(ciphertexts);
    };
    compare("keys", fixed_or_random, decapsulate);
  }

 private:
  static constexpr size_t key_count = 256;
  static constexpr size_t count = 16;

  // Every key gets the same rho, which is public, and whose sampling takes the time it takes.
  void choose_key(size_t which, ByteSpan key, size_t rho_offset) {
    std::ranges::copy(element(ByteView(private_keys_), which * (random_() % key_count), key.size()), key.begin());
    if (algorithm_.family != "Falcon") std::fill_n(&key[rho_offset], mldsa::seed_size, 0);
  }

  // `prepare(which)` sets up an input of class 0 or 1, and `work()` is timed.
  template <class Prepare, class Work>
  void compare(const char* what, Prepare prepare, Work work) {
    std::array<Moments, 2> classes;
    for (const auto end = Clock::now() + std::chrono::duration<double>(seconds_); Clock::now() < end;) {
      const size_t which = random_() % 2;
      prepare(which);
      const auto start = Clock::now();
      work();
      classes[which].add(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
    const double error = std::sqrt(classes[0].variance_of_mean() + classes[1].variance_of_mean());
    std::printf("%s %s %s: t = %+.2f over %.0f batches; a difference of %.1f%% would show\n",
                backend_.info().name.c_str(), std::string(algorithm_.name).c_str(), what,
                (classes[0].mean() - classes[1].mean()) / error, classes[0].count + classes[1].count,
                450 * error / classes[0].mean());
  }

  Backend& backend_;
  const Algorithm& algorithm_;
  const double seconds_;
  HostBlock block_;
  Bytes public_keys_ = Bytes(key_count * algorithm_.public_key_size);
  Bytes private_keys_ = Bytes(key_count * algorithm_.private_key_size);
  std::mt19937 random_{std::random_device{}()};
};

}  // namespace
}  // namespace pqsign

int main(int argc, char** argv) {
  using namespace pqsign;
  if (argc != 3) return std::fputs("usage: timing DEVICE SECONDS\n", stderr) < 0 ? 1 : 2;
  const Devices devices({.names = argv[1]}, nullptr);
  for (const Algorithm* row : builtin_algorithms()) {
    const Algorithm& algorithm = *row;
    if (!algorithm.post_quantum || algorithm.family == "SLH-DSA") continue;  // that only hashes its secrets
    if (algorithm.composition != nullptr) continue;                          // its ML-DSA half is timed alone
    Comparison comparison(*devices.list()[0]->backend, algorithm, std::stod(argv[2]));
    if (algorithm.signs()) comparison.signing();
    if (algorithm.encapsulates()) comparison.decapsulation();
  }
}
