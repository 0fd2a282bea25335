// What one instruction set supplies. Each has one table of these, in its own source file.
#pragma once

#include "engine/batch.h"
#include "engine/keccak/lane_hasher.h"

namespace pqsign::cpu {

// The calls of Backend for one scheme. `order` lists the items so that those with one key are adjacent.
struct SignatureKernels {
  void (*generate)(const KeyBatch& batch);
  // False if some item could not be signed.
  bool (*sign)(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures);
  void (*verify)(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts);
};

struct Kernels {
  keccak::Absorber absorber;
  SignatureKernels mldsa;
};

extern const Kernels portable_kernels;
extern const Kernels avx2_kernels;    // on x86-64 only
extern const Kernels avx512_kernels;  // on x86-64 only

}  // namespace pqsign::cpu
