#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign {

// Whether it has the form of what is signed in CMS, a certificate, a CRL or a request for a certificate.
bool is_signed_der(ByteView message);

}  // namespace pqsign
