// A file that holds one signature, as raw bytes or as base64.
#pragma once

#include <optional>
#include <string>

#include "engine/core/base/bytes.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// Larger than any signature in any form that is read: 49,856 bytes make 134 KiB of wrapped base64 in UTF-16.
constexpr size_t largest_signature_file = size_t{160} * 1024;

std::string encode_signature_file(ByteView signature, bool base64);

// The signature's bytes, or the file as it is if it holds nothing of a known form.
Bytes decode_signature_file(Algorithms algorithms, ByteView file);

}  // namespace pqsign
