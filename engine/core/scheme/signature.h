// What can be told of a signature without its key.
#pragma once

#include <string>

#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// A quick test, of the length and of any header. Only a signature that passes it may go into a batch.
bool could_be_signature(const Algorithm& algorithm, ByteView signature);

// The same, and where the length varies, that the signature ends where its encoding does.
bool is_signature(const Algorithm& algorithm, ByteView signature);

// Stricter still, for telling a signature from another file of its size: it passes the checks of verification that
// need no key. Where the scheme has none, its bytes must look random, which all but one signature in 10^9 do.
bool is_well_formed_signature(const Algorithm& algorithm, ByteView signature);

// Completes "its signatures have ...", said of bytes that fail those tests: "3309 bytes", for example.
std::string signature_form_in_words(const Algorithm& algorithm);

// A signature that a back end made, less the zeros that fill it to algorithm.signature_size.
ByteView without_filling(const Algorithm& algorithm, ByteView filled);

}  // namespace pqsign
