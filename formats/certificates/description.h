// What `inspect` says of requests and revocation lists.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "formats/text/text_buffer.h"

namespace pqsign::pki {

// Writes a line of JSON for each. False unless the file begins with one of either. Throws Error if any other is
// damaged.
bool describe_requests_or_lists(Algorithms algorithms, std::string_view file, TextBuffer& out);

}  // namespace pqsign::pki
