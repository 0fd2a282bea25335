// A file that holds one signature, as raw bytes or as base64.
#pragma once

#include <optional>
#include <string>

#include "engine/core/base/bytes.h"
#include "engine/core/base/error.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// Larger than any signature in any form that is read: 49,856 bytes make 134 KiB of wrapped base64 in UTF-16.
constexpr size_t largest_signature_file = size_t{160} * 1024;

std::string encode_signature_file(ByteView signature, bool base64);

// The signature's bytes, or the file as it is if it holds nothing of a known form.
Bytes decode_signature_file(Algorithms algorithms, ByteView file);

// The first algorithm whose signatures have this form, among those that sign files; or null.
const Algorithm* algorithm_of_signature(Algorithms algorithms, ByteView signature);

// The names of all of those, as "A or B". SLH-DSA's SHA2 and SHAKE sets have signatures of one form.
std::string names_for_signature(Algorithms algorithms, ByteView signature);

// What the bytes are, if they are known as the signature of another tool or scheme.
std::optional<std::string_view> foreign_signature(ByteView signature);

// What the bytes are, as a noun phrase: "an ml-dsa-44 signature", "an OpenPGP (GPG) signature".
std::string describe_signature(Algorithms algorithms, ByteView signature);

// If the bytes are a signature in one of pqsign's formats, the request that would read it.
Hint format_hint(Algorithms algorithms, ByteView signature);

}  // namespace pqsign
