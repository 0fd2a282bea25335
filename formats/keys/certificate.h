// The few fields of an X.509 certificate that say whose key it holds. Nothing in it is checked.
#pragma once

#include <optional>

#include "engine/core/base/bytes.h"

namespace pqsign {

// Each is a whole DER element within the certificate. libcrypto's X509 would look for a decoder for the key, which
// takes longer than verifying a signature.
struct CertificateFields {
  ByteView whole;  // less any trust settings that follow it
  ByteView serial_number;
  ByteView issuer;
  ByteView public_key_info;
  ByteView extensions;  // empty if there are none

  // Empty if it has none.
  Bytes subject_key_identifier() const;
};

// Takes a certificate from the front of `der`, or else whatever element is there. `der` is left empty if there is none.
std::optional<CertificateFields> take_certificate(ByteView& der);

}  // namespace pqsign
