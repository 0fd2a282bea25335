#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign {

// Whether a file of these bytes would be accepted as a checksum list. Most other texts are told without reading them
// all.
bool is_checksum_list(ByteView text);

}  // namespace pqsign
