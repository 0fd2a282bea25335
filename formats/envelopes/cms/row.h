// Detached CMS (RFC 9882): attributes that hold the file's digest are signed, and stored with the signer's certificate.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::cms {

extern const Envelope row;

}  // namespace pqsign::cms
