// What can be told of a signature without its key.
#pragma once

#include "engine/core/algorithm.h"
#include "engine/core/bytes.h"

namespace pqsign {

// A quick test, of the length and of any header. Only a signature that passes it may go into a batch.
bool could_be_signature(const Algorithm& algorithm, ByteView signature);

// The same, and where the length varies, that the signature ends where its encoding does.
bool is_signature(const Algorithm& algorithm, ByteView signature);

// A signature that a back end made, less the zeros that fill it to algorithm.signature_size.
ByteView without_filling(const Algorithm& algorithm, ByteView filled);

}  // namespace pqsign
