// A GPU made of fibers, which runs the real kernels on the CPU. It is strict where a GPU is lax: memory starts out
// poisoned, alignment is checked, lanes never run in step, and a barrier that only some threads reach is an error.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>

#include "engine/core/gpu/simt.h"
#include "engine/core/gpu/stream.h"
#include "engine/core/gpu/zero.h"

namespace pqsign::test {

// Runs `thread` once for each thread of the block.
void run_block(uint32_t index, const std::function<void()>& thread);

class EmulatedStream : public gpu::Stream {
 public:
  void make_current() const override {}

  template <class Kernel>
  void launch(const Kernel& kernel) {
    const auto shared = std::make_unique<typename Kernel::Shared>();
    for (uint32_t block = 0; block < kernel.blocks(); ++block) {
      std::fill_n(reinterpret_cast<uint8_t*>(shared.get()), sizeof *shared, poison);
      run_block(block, [&] { kernel(*shared); });
    }
  }

  uint32_t multiprocessors() const override { return 2; }
  void zero(void* device, size_t size) override { launch(gpu::Zero{.most_blocks = 2}.with(device, size)); }
  void download(ByteSpan host, const uint8_t* device) override { std::copy_n(device, host.size(), host.begin()); }
  uint32_t finish(const uint32_t* watched) override;
  void abandon() noexcept override { finish(nullptr); }

  // What a real stream would have left in device memory at its last finish(): every buffer that is not secret.
  const Bytes& left_behind() const { return left_behind_; }

 protected:
  void wait() const {}  // everything is done as it is queued

 private:
  static constexpr uint8_t poison = 0xa5;

  void* allocate_bytes(size_t size, gpu::Secrecy secrecy) override;
  void copy_in(void* device, const void* host, size_t size) override;
  bool copy_by_kernel(void* to, const void* from, size_t size) override;
  const uint64_t* queue_checksum(const uint8_t* device, size_t size) override;

  std::deque<std::shared_ptr<void>> buffers_;
  std::vector<ByteView> public_buffers_;
  Bytes left_behind_;
  alignas(gpu::Quad) uint64_t checksum_ = 0;
};

}  // namespace pqsign::test
