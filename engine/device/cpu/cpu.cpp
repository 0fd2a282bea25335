#include "engine/device/cpu/cpu.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <numeric>

#include "engine/core/base/error.h"
#include "engine/core/base/memo.h"
#include "engine/core/base/secret.h"
#include "engine/core/scheme/composition.h"
#include "engine/core/scheme/key_cache.h"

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

// Counts a batch as running while it is in scope.
class RunningBatch {
 public:
  explicit RunningBatch(std::atomic<unsigned>& count) : count_(count), others_(count++) {}
  RunningBatch(const RunningBatch&) = delete;
  RunningBatch& operator=(const RunningBatch&) = delete;
  ~RunningBatch() { --count_; }

  // The batch, with the share of `threads` that the others leave it, and with the memo.
  template <class AnyBatch>
  AnyBatch equipped(AnyBatch batch, unsigned threads, Memo& memo) const {
    if (batch.memo == nullptr) batch.memo = &memo;
    batch.threads = threads > others_ ? threads - others_ : 1;
    return batch;
  }

 private:
  std::atomic<unsigned>& count_;
  unsigned others_;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(const Path& path, unsigned threads) : path_(path), threads_(threads) {}

  DeviceInfo info() const override { return {std::string(path_.name), model_name()}; }
  const keccak::Absorber& absorber() const override { return path_.absorber; }

  void generate(const KeyBatch& batch) override {
    check_generating(batch);
    if (const Composition* parts = batch.algorithm.composition) return parts->generate(*this, batch);
    const RunningBatch running(running_);
    const StackWiper wiper;
    if (!kernels(batch.algorithm).generate(running.equipped(batch, threads_, memo_))) {
      throw DeviceError("key generation found no acceptable key on " + std::string(path_.name));
    }
  }

  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) override {
    check_signing(batch, randomness, signatures);
    if (const Composition* parts = batch.algorithm.composition)
      return parts->sign(*this, batch, randomness, signatures);
    const RunningBatch running(running_);
    const StackWiper wiper;
    const Batch shared_out = with_cache(running.equipped(batch, threads_, memo_), batch.private_key_count());
    if (!kernels(batch.algorithm).sign(shared_out, order_by_key(batch), randomness, signatures)) {
      throw DeviceError("signing found no acceptable signature on " + std::string(path_.name));
    }
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) override {
    check_verifying(batch, signatures, verdicts);
    if (const Composition* parts = batch.algorithm.composition)
      return parts->verify(*this, batch, signatures, verdicts);
    const RunningBatch running(running_);
    const Batch shared_out = with_cache(running.equipped(batch, threads_, memo_), batch.public_key_count());
    kernels(batch.algorithm).verify(shared_out, order_by_key(batch), signatures, verdicts);
  }

  void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) override {
    check_encapsulating(batch, randomness, ciphertexts, secrets);
    const StackWiper wiper;
    kernels(batch.algorithm).encapsulate(batch, order_by_key(batch), randomness, ciphertexts, secrets);
  }

  void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) override {
    check_decapsulating(batch, ciphertexts, secrets);
    const StackWiper wiper;
    kernels(batch.algorithm).decapsulate(batch, order_by_key(batch), ciphertexts, secrets);
  }

 private:
  Batch with_cache(Batch batch, size_t keys) {
    if (batch.key_cache == nullptr && keys <= KeyCache::most_keys_of_a_batch) batch.key_cache = &key_cache_;
    return batch;
  }

  const Kernels& kernels(const Algorithm& algorithm) const {
    const Kernels* own = algorithm.kernels.*path_.kernels;
    return own != nullptr ? *own : *algorithm.kernels.portable;
  }

  const Path& path_;
  const unsigned threads_;
  std::atomic<unsigned> running_ = 0;
  Memo memo_;
  KeyCache key_cache_;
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
      Path{"cpu:avx512", &KernelTable::avx512, keccak::avx512_absorber, &sha2::avx512_kernels, avx512},
      Path{"cpu:avx2", &KernelTable::avx2, keccak::avx2_absorber, &sha2::avx2_kernels, avx2},
#endif
      Path{"cpu:portable", &KernelTable::portable, keccak::portable_absorber, nullptr, true},
  };
  return all;
}

const Path& fastest_path() { return *std::ranges::find(paths(), true, &Path::supported); }

std::unique_ptr<Backend> open(const Path& path, unsigned threads) {
  return std::make_unique<CpuBackend>(path, threads);
}

}  // namespace pqsign::cpu
