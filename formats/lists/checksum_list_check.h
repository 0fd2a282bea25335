#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign {

// Records and lines are often just that, so it is not taken for a list: a signature on one would vouch for a file.
bool is_sha256_without_line_end(ByteView text);

// Whether a file of these bytes would be accepted as a checksum list. Most other texts are told without reading them
// all.
bool is_checksum_list(ByteView text);

}  // namespace pqsign
