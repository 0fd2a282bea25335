// The machine made of CPU cores. An instruction set supplies the operations, and the rest is compiled once.
#pragma once

#include "engine/core/scheme/kernels.h"
#include "engine/schemes/slhdsa/task.h"

namespace pqsign::slhdsa::cores {

constexpr int most_lanes = 16;

// For one set's hash functions. Each operation takes `lanes` tasks.
struct LaneOperations {
  int lanes;
  void (*perform[hashing_operations])(const Task* tasks);
};

using OperationsOf = LaneOperations (*)(const Parameters&);

void generate(OperationsOf operations_of, const KeyBatch& batch);
void sign(OperationsOf operations_of, const Batch& batch, ByteView randomness, ByteSpan signatures);
void verify(OperationsOf operations_of, const Batch& batch, ByteView signatures, ByteSpan verdicts);

}  // namespace pqsign::slhdsa::cores
