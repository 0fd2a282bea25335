// Tells a chain of certificates from certificates that only name each other.
#pragma once

#include "engine/device/devices.h"
#include "engine/io/environment.h"
#include "formats/keys/certificate.h"

namespace pqsign {

// RFC 9881, section 3: the signed part of a certificate, or of its like, is a pure message with an empty context.
bool verifies_signed_part(Devices& devices, PublicKeyView key, ByteView signed_part, ByteView signature);

// It verifies with pqsign's own schemes, and with libcrypto for an issuer's key of any other algorithm. It opens a
// device only when it is first asked, and must not outlive the environment.
HasSigned issuer_check(const Environment& environment);

}  // namespace pqsign
