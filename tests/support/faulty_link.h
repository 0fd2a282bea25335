// A link to the host that damages signatures, over any kind of stream.
#pragma once

#include "engine/core/gpu/operations.h"
#include "engine/device/host_block.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

namespace pqsign::test {

// `Base` must be able to wait until its queue is empty.
template <class Base>
class FaultyLink final : public Base {
 public:
  using Base::Base;

  // Signs four items, and flips a bit at the start, in the middle and at the end of the first three as they arrive.
  // Returns the verdicts of the self-check.
  Bytes sign_four(const pqsign::gpu::Kernels& kernels, const Algorithm& algorithm, std::pmr::memory_resource& memory) {
    const Workload work = Workload::seeded(algorithm, 4, 1, true);
    HostBlock block(memory);
    const auto [signatures, verdicts] = block.divide(std::array<size_t, 2>{4 * algorithm.signature_size, 4});
    signatures_ = signatures.data();
    kernels.sign(*this, work.batch(), work.randomness, signatures, verdicts);
    return {verdicts.begin(), verdicts.end()};
  }

  void download(ByteSpan host, const uint8_t* device) override {
    Base::download(host, device);
    if (host.data() != signatures_) return;
    this->wait();
    const size_t size = host.size() / 4;
    for (const size_t at : {size_t{0}, size + size / 2, 3 * size - 1}) host[at] ^= 1;
  }

 private:
  const uint8_t* signatures_ = nullptr;
};

}  // namespace pqsign::test
