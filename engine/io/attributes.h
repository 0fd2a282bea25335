// What a file has besides its bytes.
#pragma once

#include "engine/io/file.h"

namespace pqsign {

// For a file that is to take the place of `path`: its mode, its access list and its other extended attributes, and as
// far as this user may see to that, its owner and its security label. Throws Error.
void copy_attributes(const std::string& path, const File& to);

}  // namespace pqsign
