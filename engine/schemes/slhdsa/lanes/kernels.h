// SLH-DSA's kernels for a lane type of engine/core/lanes.
#pragma once

#include "engine/schemes/slhdsa/cores.h"
#include "engine/schemes/slhdsa/lanes/operations.h"

namespace pqsign::slhdsa {

// As SingleWords, in vectors.
template <class L>
struct VectorWords {
  typedef uint32_t U32 __attribute__((vector_size(sizeof(typename L::Word))));
  typedef uint64_t U64 __attribute__((vector_size(sizeof(typename L::Word))));
  using Keccak = L;
};

template <class L>
class LaneKernels {
  struct Table {
    template <class Hashes, Operation Which>
    static void perform(const Task* tasks) {
      Operations<Hashes>::template perform<Which>(tasks);
    }

    template <class Hashes>
    static cores::LaneOperations of() {
      static_assert(Operations<Hashes>::lanes <= cores::most_lanes);
      using enum Operation;
      return {Operations<Hashes>::lanes,
              {perform<Hashes, WotsPublicKey>, perform<Hashes, ForsNode>, perform<Hashes, Chain>,
               perform<Hashes, Compress>, perform<Hashes, Climb>}};
    }
  };

  static constexpr cores::OperationsOf operations_of = for_hashes_of<VectorWords<L>, Table>;

  static bool generate(const KeyBatch& batch) {
    cores::generate(operations_of, batch);
    return true;
  }

  static bool sign(const Batch& batch, std::span<const uint32_t> /*order*/, ByteView randomness, ByteSpan signatures) {
    cores::sign(operations_of, batch, randomness, signatures);
    return true;
  }

  static void verify(const Batch& batch, std::span<const uint32_t> /*order*/, ByteView signatures, ByteSpan verdicts) {
    cores::verify(operations_of, batch, signatures, verdicts);
  }

 public:
  static constexpr cpu::Kernels table = {.generate = generate, .sign = sign, .verify = verify};
};

}  // namespace pqsign::slhdsa
