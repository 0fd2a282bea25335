// For an input whose text would be repeated in an output or in messages. Both throw Error if it holds a private key.
#pragma once

#include <string>

#include "engine/core/base/bytes.h"

namespace pqsign {

void refuse_private_key(ByteView text, const std::string& name);

// Only a regular file can be looked into before it is read.
void refuse_private_key_at(const std::string& path);

}  // namespace pqsign
