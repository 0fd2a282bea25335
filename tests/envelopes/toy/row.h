// A format that the program has never heard of. Each of several keys signs a label and a file's SHA-256, and the
// signature file has the line "toy LABEL" and then a line "KEY_ID BASE64" for each.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::toy_format {

extern const Envelope row;

}  // namespace pqsign::toy_format
