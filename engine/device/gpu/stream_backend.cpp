#include "engine/device/gpu/stream_backend.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "engine/core/base/memo.h"
#include "engine/core/gpu/checksum.h"
#include "engine/core/scheme/composition.h"
#include "engine/device/cpu/cpu.h"

namespace pqsign::gpu {
namespace {

class StreamBackend final : public Backend {
 public:
  StreamBackend(DeviceInfo info, Streams streams, std::pmr::memory_resource& memory, KernelsOf kernels_of,
                std::optional<CopyCheck> copy_check)
      : info_(std::move(info)),
        idle_(std::move(streams)),
        memory_(memory),
        kernels_of_(kernels_of),
        copy_check_(copy_check) {}

  DeviceInfo info() const override { return info_; }
  std::pmr::memory_resource& host_memory() override { return memory_; }
  const keccak::Absorber& absorber() const override { return cpu_->absorber(); }

  void generate(const KeyBatch& batch) override {
    check_generating(batch);
    if (const Composition* parts = batch.algorithm.composition) return parts->generate(*this, batch);
    const Kernels* kernels = kernels_of_(batch.algorithm);
    if (kernels == nullptr) return cpu_->generate(batch);
    run(batch.size(), kernels->generate, with_memo(batch));
  }

  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) override {
    check_signing(batch, randomness, signatures);
    if (const Composition* parts = batch.algorithm.composition)
      return parts->sign(*this, batch, randomness, signatures);
    const Kernels* kernels = kernels_of_(batch.algorithm);
    if (kernels == nullptr) return cpu_->sign(batch, randomness, signatures);
    run(batch.items.size(), kernels->sign, with_memo(batch), randomness, signatures, ByteSpan());
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) override {
    check_verifying(batch, signatures, verdicts);
    if (const Composition* parts = batch.algorithm.composition)
      return parts->verify(*this, batch, signatures, verdicts);
    const Kernels* kernels = kernels_of_(batch.algorithm);
    if (kernels == nullptr) return cpu_->verify(batch, signatures, verdicts);
    run(batch.items.size(), kernels->verify, batch, signatures, verdicts);
  }

  void sign_and_verify(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) override {
    if (batch.algorithm.composition != nullptr)
      return Backend::sign_and_verify(batch, randomness, signatures, verdicts);
    const Kernels* kernels = kernels_of_(batch.algorithm);
    if (kernels == nullptr) return cpu_->sign_and_verify(batch, randomness, signatures, verdicts);
    check_signing(batch, randomness, signatures);
    check_verifying(batch, signatures, verdicts);
    const auto expected = run(batch.items.size(), kernels->sign, with_memo(batch), randomness, signatures, verdicts);
    if (expected && checksum(signatures) != *expected) std::ranges::fill(verdicts, 0);  // the stream is free again
  }

  void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) override {
    const Kernels* kernels = kernels_of_(batch.algorithm);
    if (kernels == nullptr) return cpu_->encapsulate(batch, randomness, ciphertexts, secrets);
    check_encapsulating(batch, randomness, ciphertexts, secrets);
    run(batch.items.size(), kernels->encapsulate, batch, randomness, ciphertexts, secrets);
  }

  void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) override {
    const Kernels* kernels = kernels_of_(batch.algorithm);
    if (kernels == nullptr) return cpu_->decapsulate(batch, ciphertexts, secrets);
    check_decapsulating(batch, ciphertexts, secrets);
    run(batch.items.size(), kernels->decapsulate, batch, ciphertexts, secrets);
  }

 private:
  template <class AnyBatch>
  AnyBatch with_memo(AnyBatch batch) {
    if (batch.memo == nullptr) batch.memo = &memo_;
    return batch;
  }

  // Returns the stream's expected_checksum().
  template <class Operation, class... Arguments>
  std::optional<uint64_t> run(size_t count, Operation operation, const Arguments&... arguments) {
    if (count == 0) return std::nullopt;
    std::unique_ptr<Stream> stream = take();
    try {
      stream->make_current();
      operation(*stream, arguments...);
    } catch (...) {
      stream->abandon();
      give_back(std::move(stream));
      throw;
    }
    const std::optional<uint64_t> expected = stream->expected_checksum();
    give_back(std::move(stream));
    return expected;
  }

  // The stream used last is used next: it already has its device memory. A batch that must wait for a stream shows that
  // the host has time to spare for a checksum. Otherwise the host sets the pace, and the link has time to spare.
  std::unique_ptr<Stream> take() {
    std::unique_lock lock(mutex_);
    const CopyCheck suitable = idle_.empty() ? CopyCheck::Checksum : CopyCheck::RoundTrip;
    returned_.wait(lock, [this] { return !idle_.empty(); });
    std::unique_ptr<Stream> stream = std::move(idle_.back());
    idle_.pop_back();
    stream->check_copy_by(copy_check_.value_or(suitable));
    return stream;
  }

  void give_back(std::unique_ptr<Stream> stream) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(stream));
    returned_.notify_one();
  }

  DeviceInfo info_;
  std::mutex mutex_;
  std::condition_variable returned_;
  Streams idle_;
  std::pmr::memory_resource& memory_;
  KernelsOf kernels_of_;
  std::optional<CopyCheck> copy_check_;
  Memo memo_;
  std::unique_ptr<Backend> cpu_ = cpu::open(cpu::fastest_path());
};

}  // namespace

std::unique_ptr<Backend> open_backend(DeviceInfo info, Streams streams, std::pmr::memory_resource& memory,
                                      KernelsOf kernels_of, std::optional<CopyCheck> copy_check) {
  return std::make_unique<StreamBackend>(std::move(info), std::move(streams), memory, kernels_of, copy_check);
}

}  // namespace pqsign::gpu
