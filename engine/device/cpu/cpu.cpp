#include "engine/device/cpu/cpu.h"

#include <algorithm>
#include <fstream>
#include <numeric>

#include "engine/core/error.h"
#include "engine/core/secret.h"

namespace pqsign::cpu {
namespace {

std::string model_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

uint32_t key_of(const Item& item) { return item.key; }
uint32_t key_of(uint32_t item) { return item; }

template <class AnyBatch>
std::vector<uint32_t> order_by_key(const AnyBatch& batch) {
  std::vector<uint32_t> order(batch.items.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](uint32_t index) { return key_of(batch.items[index]); };
  if (!std::ranges::is_sorted(order, {}, key)) std::ranges::sort(order, {}, key);
  return order;
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Path& path) : path_(path) {}

  DeviceInfo info() const override { return {std::string(path_.name), model_name()}; }

  void generate(const KeyBatch& batch) override {
    const StackWiper wiper;
    if (!batch.algorithm.signs()) return path_.kernels.mlkem.generate(batch);
    if (!signer(batch.algorithm).generate(batch)) {
      throw DeviceError("key generation found no acceptable key on " + std::string(path_.name));
    }
  }

  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) override {
    const StackWiper wiper;
    if (!signer(batch.algorithm).sign(batch, order_by_key(batch), randomness, signatures)) {
      throw DeviceError("signing found no acceptable signature on " + std::string(path_.name));
    }
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) override {
    signer(batch.algorithm).verify(batch, order_by_key(batch), signatures, verdicts);
  }

  void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) override {
    const StackWiper wiper;
    path_.kernels.mlkem.encapsulate(batch, order_by_key(batch), randomness, ciphertexts, secrets);
  }

  void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) override {
    const StackWiper wiper;
    path_.kernels.mlkem.decapsulate(batch, order_by_key(batch), ciphertexts, secrets);
  }

 private:
  const SignatureKernels& signer(const Algorithm& algorithm) const {
    return algorithm.scheme == Scheme::Falcon ? path_.kernels.falcon : path_.kernels.mldsa;
  }

  const Path& path_;
};

}  // namespace

std::span<const Path> paths() {
#ifdef __x86_64__
  static const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
  static const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                             __builtin_cpu_supports("avx512vl");
#endif
  static const std::array all = {
#ifdef __x86_64__
      Path{"cpu:avx512", avx512_kernels, avx512},
      Path{"cpu:avx2", avx2_kernels, avx2},
#endif
      Path{"cpu:portable", portable_kernels, true},
  };
  return all;
}

const Path& fastest_path() { return *std::ranges::find(paths(), true, &Path::supported); }

std::unique_ptr<Backend> open(const Path& path) { return std::make_unique<CpuBackend>(path); }

}  // namespace pqsign::cpu
