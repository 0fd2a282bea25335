// A back end that gives each batch to an idle stream, so that one batch's copies overlap another's kernels.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/backend.h"
#include "engine/mldsa/gpu/plan.h"

namespace pqsign::gpu {

template <class DeviceStream, class... Arguments>
std::vector<std::unique_ptr<DeviceStream>> open_streams(unsigned count, Arguments... arguments) {
  std::vector<std::unique_ptr<DeviceStream>> streams;
  while (streams.size() < count) streams.push_back(std::make_unique<DeviceStream>(arguments...));
  return streams;
}

template <class DeviceStream, class Techniques = mldsa::gpu::ShippedTechniques>
class StreamBackend : public Backend {
 public:
  StreamBackend(DeviceInfo info, std::vector<std::unique_ptr<DeviceStream>> streams, std::pmr::memory_resource& memory,
                Techniques techniques = {})
      : info_(std::move(info)), idle_(std::move(streams)), memory_(memory), techniques_(techniques) {}

  DeviceInfo info() const override { return info_; }
  std::pmr::memory_resource& host_memory() override { return memory_; }

  void generate(const KeyBatch& batch) override {
    run(batch.algorithm, batch.size(), [&](auto plan) { plan.generate(batch); });
  }

  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) override {
    sign_and_verify(batch, randomness, signatures, {});
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) override {
    run(batch.algorithm, batch.items.size(), [&](auto plan) { plan.verify(batch, signatures, verdicts); });
  }

  void sign_and_verify(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) override {
    run(batch.algorithm, batch.items.size(), [&](auto plan) { plan.sign(batch, randomness, signatures, verdicts); });
  }

 private:
  template <class Action>
  void run(const Algorithm& algorithm, size_t count, Action action) {
    if (count == 0) return;
    std::unique_ptr<DeviceStream> stream = take();
    try {
      stream->make_current();
      mldsa::with_parameters(algorithm.set, [&](auto parameters) {
        action(mldsa::gpu::Plan<decltype(parameters), DeviceStream, Techniques>(*stream, techniques_));
      });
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
  Techniques techniques_;
};

}  // namespace pqsign::gpu
