// Faults in a kernel and on the link to the host, which the self-check must catch on any kind of stream.
#pragma once

#include <gtest/gtest.h>

#include "engine/device/gpu/stream_backend.h"
#include "engine/device/host_block.h"
#include "engine/schemes/mldsa/gpu/plan.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

namespace pqsign::test {

// Flips the lowest bit of some bytes as a batch's signatures arrive. `Base` must be able to wait until its queue is
// empty.
template <class Base>
class FaultyLink final : public Base {
 public:
  template <class... Arguments>
  FaultyLink(size_t signatures_size, std::vector<size_t> damaged, Arguments... arguments)
      : Base(arguments...), signatures_size_(signatures_size), damaged_(std::move(damaged)) {}

  void download(ByteSpan host, const uint8_t* device) override {
    Base::download(host, device);
    if (host.size() != signatures_size_) return;
    this->wait();
    for (const size_t at : damaged_) host[at] ^= 1;
  }

 private:
  size_t signatures_size_;
  std::vector<size_t> damaged_;
};

// One lane gets one coefficient of each c s1 and c s2 wrong.
struct FaultyProduct : mldsa::gpu::TensorProduct {
  using TensorProduct::TensorProduct;
  using TensorProduct::times;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): kernels choose it by its type
  PQ_DEVICE mldsa::gpu::Strided times(const Small& table) const {
    mldsa::gpu::Strided product = TensorProduct::times(table);
    if (pqsign::gpu::lane_index() == 5) ++product.values[3];
    return product;
  }
};

struct FaultyTechniques : mldsa::gpu::ShippedTechniques {
  using Product = FaultyProduct;
};

// For ML-DSA-44 alone.
template <class DeviceStream>
const pqsign::gpu::Kernels* faulty_kernels(const Algorithm& /*algorithm*/) {
  static const pqsign::gpu::Kernels kernels = {
      .sign = [](pqsign::gpu::Stream& stream, const Batch& batch, auto... arrays) {
        mldsa::gpu::Plan<mldsa::MlDsa44, DeviceStream, FaultyTechniques> plan(dynamic_cast<DeviceStream&>(stream));
        plan.sign(batch, arrays...);
      }};
  return &kernels;
}

// `Arguments` are those of the stream's constructor.
template <class DeviceStream, class... Arguments>
class PlantedFaults {
  using CopyCheck = pqsign::gpu::CopyCheck;

 public:
  PlantedFaults(pqsign::gpu::KernelsOf kernels, std::pmr::memory_resource& memory, Arguments... arguments)
      : kernels_(kernels), memory_(memory), arguments_(arguments...) {}

  void expect_link_faults_caught(const Algorithm& algorithm) const {
    SCOPED_TRACE(algorithm.name);
    const size_t size = algorithm.signature_size;
    const std::vector<size_t> places = {0, size + size / 2, 3 * size - 1};
    EXPECT_EQ(verdicts(algorithm, kernels_, CopyCheck::RoundTrip, places), (Bytes{0, 0, 0, 1}));
    EXPECT_EQ(verdicts(algorithm, kernels_, CopyCheck::Checksum, {}), Bytes(items, 1));
    for (const size_t at : {size_t{0}, items * size - 1}) {
      EXPECT_EQ(verdicts(algorithm, kernels_, CopyCheck::Checksum, {at}), Bytes(items, 0)) << at;
    }
  }

  void expect_kernel_fault_caught() const {
    const Algorithm& algorithm = algorithm_named("ml-dsa-44");
    for (const CopyCheck check : {CopyCheck::RoundTrip, CopyCheck::Checksum}) {
      EXPECT_EQ(verdicts(algorithm, kernels_, check, {}), Bytes(items, 1));
      EXPECT_EQ(verdicts(algorithm, faulty_kernels<DeviceStream>, check, {}), Bytes(items, 0));
    }
  }

 private:
  static constexpr size_t items = 4;

  Bytes verdicts(const Algorithm& algorithm, pqsign::gpu::KernelsOf kernels, CopyCheck check,
                 const std::vector<size_t>& damaged) const {
    const size_t size = items * algorithm.signature_size;
    const auto open = [&](auto... arguments) {
      return pqsign::gpu::open_streams<FaultyLink<DeviceStream>>(1, size, damaged, arguments...);
    };
    const auto backend =
        pqsign::gpu::open_backend({"faulty", "", ""}, std::apply(open, arguments_), memory_, kernels, check);
    const Workload work = Workload::seeded(algorithm, items, 1, true);
    HostBlock block(memory_);
    const auto [signatures, results] = block.divide(std::array{size, items});
    backend->sign_and_verify(work.batch(), work.randomness, signatures, results);
    return {results.begin(), results.end()};
  }

  pqsign::gpu::KernelsOf kernels_;
  std::pmr::memory_resource& memory_;
  std::tuple<Arguments...> arguments_;
};

}  // namespace pqsign::test
