// Tells a chain of certificates from certificates that only name each other.
#pragma once

#include "engine/io/environment.h"
#include "formats/keys/certificate.h"

namespace pqsign {

// It verifies with pqsign's own schemes, and with libcrypto for an issuer's key of any other algorithm. It opens a
// device only when it is first asked, and must not outlive the environment.
HasSigned issuer_check(const Environment& environment);

}  // namespace pqsign
