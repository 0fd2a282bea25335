// The lane type of Falcon's portable form: one signature at a time, in plain numbers.
#pragma once

#include "engine/schemes/falcon/chacha.h"
#include "engine/schemes/falcon/field.h"

namespace pqsign::falcon {

struct OneLane : OneShort, OneWord {
  using Reals = double;

  PQ_INLINE static uint32_t signs(double a) { return to_bits(a) >> 63; }
};

}  // namespace pqsign::falcon
