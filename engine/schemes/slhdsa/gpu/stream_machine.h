// The machine made of a GPU's stream: each step is a kernel, with a thread for each task.
#pragma once

#include "engine/core/base/secret.h"
#include "engine/core/gpu/operations.h"
#include "engine/core/gpu/simt.h"
#include "engine/schemes/slhdsa/lanes/operations.h"
#include "engine/schemes/slhdsa/plan.h"

namespace pqsign::slhdsa::gpu {

using namespace pqsign::gpu;

struct StepKernel {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 3;

  Step step;

  uint32_t blocks() const { return divide_up<uint32_t>(step.tasks, block_threads); }
};

// Operations share a kernel because each kernel takes its own copy of every function that it calls, and its time to
// compile.
template <class Hashes, Operation... Any>
struct HashingKernel : StepKernel {
  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    if (grid_thread_index() >= step.tasks) return;
    const Task task = step.task(grid_thread_index());
    ((step.operation == Any ? Operations<Hashes>::template perform<Any>(&task) : void()), ...);
  }
};

template <class Hashes>
struct TreeBuildingKernel : HashingKernel<Hashes, Operation::WotsPublicKey, Operation::ForsNode> {
  static constexpr bool long_running = true;
};

struct CopyingKernel : StepKernel {
  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    if (grid_thread_index() < step.tasks)
      copy_or_compare(step.operation, step.task(grid_thread_index()), step.space.p.n);
  }
};

template <class DeviceStream>
class StreamMachine final : public Machine {
 public:
  explicit StreamMachine(Stream& stream) : stream_(dynamic_cast<DeviceStream&>(stream)) {}

  size_t memory_budget() const override { return size_t{256} << 20; }
  uint8_t* allocate(size_t size) override { return stream_.template allocate<uint8_t>(size); }
  const uint8_t* upload(ByteView bytes, Secrecy secrecy) override { return stream_.upload(bytes, secrecy); }
  void run(const Step& step) override { for_hashes_of<SingleWords, Launchers>(step.space.p)(stream_, step); }
  void download(ByteSpan host, const uint8_t* own) override { stream_.download(host, own); }
  void finish() override { stream_.finish(nullptr); }

 private:
  struct Launchers {
    template <class Hashes>
    static void launch(DeviceStream& stream, const Step& step) {
      using enum Operation;
      switch (step.operation) {
        case WotsPublicKey:
        case ForsNode: return stream.launch(TreeBuildingKernel<Hashes>{{{step}}});
        case Chain:
        case Compress:
        case Climb: return stream.launch(HashingKernel<Hashes, Chain, Compress, Climb>{{step}});
        case Copy:
        case Compare: return stream.launch(CopyingKernel{{step}});
      }
    }

    template <class Hashes>
    static auto of() -> void (*)(DeviceStream&, const Step&) {
      return launch<Hashes>;
    }
  };

  DeviceStream& stream_;
};

// The host hashes the seeds and the messages, so its stack is wiped too. The self-check starts again from the
// signatures that reached the host.
template <class DeviceStream>
constexpr Kernels kernels = {
    .generate =
        [](Stream& stream, const KeyBatch& batch) {
          const StackWiper wiper;
          StreamMachine<DeviceStream> machine(stream);
          plan::generate(machine, batch);
        },
    .sign =
        [](Stream& stream, const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) {
          const StackWiper wiper;
          StreamMachine<DeviceStream> machine(stream);
          plan::sign(machine, batch, randomness, signatures);
          if (!verdicts.empty()) plan::verify(machine, batch, signatures, verdicts);
        },
    .verify =
        [](Stream& stream, const Batch& batch, ByteView signatures, ByteSpan verdicts) {
          StreamMachine<DeviceStream> machine(stream);
          plan::verify(machine, batch, signatures, verdicts);
        }};

}  // namespace pqsign::slhdsa::gpu
