// What a scheme supplies for one instruction set, in a source file of its own.
//
// Such a file is compiled for its instruction set, and the linker keeps one copy of each inline function. So every
// function that it emits must have the lane type in its name; tests/isa_symbols.sh checks that.
#pragma once

#include "engine/core/hashes/keccak/lane_hasher.h"
#include "engine/core/scheme/batch.h"

namespace pqsign::cpu {

// The calls of Backend, with arguments that have been checked. Those that the scheme lacks are null. `order` lists the
// items so that those with one key are adjacent.
struct Kernels {
  // These two are false if they gave up on some seed or item.
  bool (*generate)(const KeyBatch& batch) = nullptr;
  bool (*sign)(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) = nullptr;
  void (*verify)(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) = nullptr;

  void (*encapsulate)(const KemBatch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan ciphertexts,
                      ByteSpan secrets) = nullptr;
  void (*decapsulate)(const KemBatch& batch, std::span<const uint32_t> order, ByteView ciphertexts,
                      ByteSpan secrets) = nullptr;
};

}  // namespace pqsign::cpu
