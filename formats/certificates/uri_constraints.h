// libcrypto 3.0 takes all of a URI up to its first colon for the host, wherever that colon stands. Its verdict on a
// name constraint then means nothing.
#pragma once

#include <openssl/types.h>

namespace pqsign::pki {

inline constexpr const char* unclear_uri = "a URI has a form whose host cannot be held to a name constraint";

// Whether the authority constrains URIs, and the certificate has one whose host libcrypto may misread.
bool has_unclear_uri(const X509* certificate, const X509* authority);

}  // namespace pqsign::pki
