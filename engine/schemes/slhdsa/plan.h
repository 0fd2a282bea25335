// The fast form of each operation on a batch, for any machine.
#pragma once

#include "engine/core/scheme/batch.h"
#include "engine/schemes/slhdsa/machine.h"

namespace pqsign::slhdsa::plan {

void generate(Machine& machine, const KeyBatch& batch);
void sign(Machine& machine, const Batch& batch, ByteView randomness, ByteSpan signatures);
void verify(Machine& machine, const Batch& batch, ByteView signatures, ByteSpan verdicts);

}  // namespace pqsign::slhdsa::plan
