// A back end that gives each batch to an idle stream, so that one batch's copies overlap another's kernels.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/core/backend.h"
#include "engine/core/gpu/operations.h"

namespace pqsign::gpu {

template <class DeviceStream, class... Arguments>
std::vector<std::unique_ptr<DeviceStream>> open_streams(unsigned count, Arguments... arguments) {
  std::vector<std::unique_ptr<DeviceStream>> streams;
  while (streams.size() < count) streams.push_back(std::make_unique<DeviceStream>(arguments...));
  return streams;
}

template <class DeviceStream>
class StreamBackend : public Backend {
 public:
  StreamBackend(DeviceInfo info, std::vector<std::unique_ptr<DeviceStream>> streams, std::pmr::memory_resource& memory)
      : info_(std::move(info)), idle_(std::move(streams)), memory_(memory) {}

  DeviceInfo info() const override { return info_; }
  std::pmr::memory_resource& host_memory() override { return memory_; }

  void generate(const KeyBatch& batch) override {
    const Algorithm& algorithm = batch.algorithm;
    run(batch.size(), algorithm.signs() ? signer(algorithm).generate : kem(algorithm).generate, batch);
  }

  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) override {
    sign_and_verify(batch, randomness, signatures, {});
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) override {
    run(batch.items.size(), signer(batch.algorithm).verify, batch, signatures, verdicts);
  }

  void sign_and_verify(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) override {
    run(batch.items.size(), signer(batch.algorithm).sign, batch, randomness, signatures, verdicts);
  }

  void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) override {
    run(batch.items.size(), kem(batch.algorithm).encapsulate, batch, randomness, ciphertexts, secrets);
  }

  void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) override {
    run(batch.items.size(), kem(batch.algorithm).decapsulate, batch, ciphertexts, secrets);
  }

 private:
  static SignatureOperations<DeviceStream> signer(const Algorithm& algorithm) {
    if (algorithm.scheme == Scheme::Falcon) return falcon::gpu::operations<DeviceStream>(algorithm.set);
    return mldsa::gpu::operations<DeviceStream>(algorithm.set);
  }

  static KemOperations<DeviceStream> kem(const Algorithm& algorithm) {
    return mlkem::gpu::operations<DeviceStream>(algorithm.set);
  }

  template <class Operation, class... Arguments>
  void run(size_t count, Operation operation, const Arguments&... arguments) {
    if (count == 0) return;
    std::unique_ptr<DeviceStream> stream = take();
    try {
      stream->make_current();
      operation(*stream, arguments...);
    } catch (...) {
      stream->abandon();
      give_back(std::move(stream));
      throw;
    }
    give_back(std::move(stream));
  }

  // The stream used last is used next: it already has its device memory.
  std::unique_ptr<DeviceStream> take() {
    std::unique_lock<std::mutex> lock(mutex_);
    returned_.wait(lock, [this] { return !idle_.empty(); });
    std::unique_ptr<DeviceStream> stream = std::move(idle_.back());
    idle_.pop_back();
    return stream;
  }

  void give_back(std::unique_ptr<DeviceStream> stream) {
    const std::lock_guard<std::mutex> lock(mutex_);
    idle_.push_back(std::move(stream));
    returned_.notify_one();
  }

  DeviceInfo info_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<DeviceStream>> idle_;
  std::pmr::memory_resource& memory_;
};

}  // namespace pqsign::gpu
