// What a scheme supplies in place of kernels, if it is made of other schemes.
#pragma once

#include "engine/core/scheme/backend.h"

namespace pqsign {

// The calls of Backend, with arguments that have been checked. Each hands batches of its parts back to the back end, so
// every part runs wherever it would run alone.
struct Composition {
  void (*generate)(Backend&, const KeyBatch& batch);
  void (*sign)(Backend&, const Batch& batch, ByteView randomness, ByteSpan signatures);
  void (*verify)(Backend&, const Batch& batch, ByteView signatures, ByteSpan verdicts);
};

}  // namespace pqsign
