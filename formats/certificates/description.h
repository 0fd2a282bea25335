// What `inspect` says of certificates, requests and revocation lists.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "formats/keys/certificate.h"
#include "formats/text/json_writer.h"

namespace pqsign::pki {

// Writes the members that say whom it is for, who issued it, and when. Throws Error.
void describe_certificate(const Certificate& certificate, JsonWriter& json);

// Writes a line of JSON for each. False unless the file begins with one of either. Throws Error if any other is
// damaged.
bool describe_requests_or_lists(Algorithms algorithms, std::string_view file, TextBuffer& out);

}  // namespace pqsign::pki
