// Takes the place of the CUDA back end, with one that works on the CPU until $GPU_FAULT strikes:
//   open    it cannot be opened          launch  its third batch fails      memory  it cannot pin memory
//   wrong   its third batch is wrong     weak    it ignores the randomness
//   idle    it does nothing with a large batch, and calls it valid, so that a benchmark sees the host's work alone
#include <atomic>

#include "engine/core/base/error.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"

namespace pqsign::cuda {
namespace {

bool fault_is(std::string_view name) {
  const char* fault = std::getenv("GPU_FAULT");
  return fault != nullptr && fault == name;
}

bool is_idle_for(const Batch& batch) { return batch.items.size() > 256 && fault_is("idle"); }

class NoMemory final : public std::pmr::memory_resource {
  void* do_allocate(size_t /*size*/, size_t /*alignment*/) override { throw DeviceError("the GPU is out of memory"); }
  void do_deallocate(void* /*memory*/, size_t /*size*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

class FaultyGpu final : public Backend {
 public:
  DeviceInfo info() const override { return survey().usable[0].info; }
  std::pmr::memory_resource& host_memory() override { return fault_is("memory") ? no_memory_ : Backend::host_memory(); }
  const keccak::Absorber& absorber() const override { return cpu_->absorber(); }
  void generate(const KeyBatch& batch) override { cpu_->generate(batch); }
  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) override {
    if (is_idle_for(batch)) return void(std::ranges::fill(verdicts, 1));
    cpu_->verify(batch, signatures, verdicts);
  }

  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) override {
    if (is_idle_for(batch)) return;
    const bool third = ++batches_ == 3;
    if (third && fault_is("launch")) throw DeviceError("the GPU could not launch a kernel");
    cpu_->sign(batch, fault_is("weak") ? Bytes(randomness.size()) : randomness, signatures);
    if (third && fault_is("wrong")) signatures[signatures.size() - 200] ^= 1;
  }

  void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) override {
    cpu_->encapsulate(batch, fault_is("weak") ? Bytes(randomness.size()) : randomness, ciphertexts, secrets);
  }

  void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) override {
    cpu_->decapsulate(batch, ciphertexts, secrets);
  }

 private:
  std::unique_ptr<Backend> cpu_ = cpu::open(cpu::fastest_path());
  NoMemory no_memory_;
  std::atomic<int> batches_ = 0;
};

}  // namespace

bool built_in() { return true; }

Survey survey() { return {{{0, {"cuda:0", "faulty"}}}, ""}; }

std::unique_ptr<Backend> open(const Gpu& /*gpu*/, unsigned /*streams*/) {
  if (fault_is("open")) throw DeviceError("the GPU could not be opened");
  return std::make_unique<FaultyGpu>();
}

}  // namespace pqsign::cuda
