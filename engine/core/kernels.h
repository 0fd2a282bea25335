// What one instruction set supplies. Each has one table of these, in its own source file.
#pragma once

#include "engine/core/batch.h"
#include "engine/core/keccak/lane_hasher.h"

namespace pqsign::cpu {

// The calls of Backend for one scheme. `order` lists the items so that those with one key are adjacent.
struct SignatureKernels {
  // These two are false if they gave up on some seed or item.
  bool (*generate)(const KeyBatch& batch);
  bool (*sign)(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures);
  void (*verify)(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts);
};

struct KemKernels {
  void (*generate)(const KeyBatch& batch);
  void (*encapsulate)(const KemBatch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan ciphertexts,
                      ByteSpan secrets);
  void (*decapsulate)(const KemBatch& batch, std::span<const uint32_t> order, ByteView ciphertexts, ByteSpan secrets);
};

struct Kernels {
  keccak::Absorber absorber;
  SignatureKernels mldsa;
  const SignatureKernels& falcon;
  const KemKernels& mlkem;
};

extern const Kernels portable_kernels;
extern const Kernels avx2_kernels;    // on x86-64 only
extern const Kernels avx512_kernels;  // on x86-64 only

}  // namespace pqsign::cpu

// A scheme that has source files of its own for the instruction sets compiles apart from the others.
namespace pqsign::falcon {
extern const cpu::SignatureKernels portable_kernels, avx2_kernels, avx512_kernels;
}
namespace pqsign::mlkem {
extern const cpu::KemKernels portable_kernels, avx2_kernels, avx512_kernels;
}
