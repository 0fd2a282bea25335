// X.509 certificates (RFC 5280): whose key one holds, for how long and for what. No signature is checked here.
#pragma once

#include <functional>
#include <optional>

#include "engine/core/base/bytes.h"
#include "formats/keys/key_terms.h"

namespace pqsign {

// Each is a whole DER element within the certificate. libcrypto's X509 would look for a decoder for the key, which
// takes longer than verifying a signature.
struct CertificateFields {
  ByteView whole;  // less any trust settings that follow it
  ByteView signed_part;
  ByteView serial_number;
  ByteView issuer;
  ByteView validity;
  ByteView subject;
  ByteView public_key_info;
  ByteView extensions;  // empty if there are none
  ByteView signature;

  // Empty if it has none.
  Bytes subject_key_identifier() const;
  Bytes authority_key_identifier() const;

  bool names_code_signing() const;
};

// Takes a certificate from the front of `der`, or else whatever element is there. `der` is left empty if there is none.
std::optional<CertificateFields> take_certificate(ByteView& der);

struct Certificate {
  CertificateFields fields;
  Validity validity;
  KeyPurposes purposes;
};

// OpenSSL's trust settings may follow it. The result points into `der`. Throws Error.
Certificate read_certificate(ByteView der);

// Whether the first one's key made the second one's signature.
using HasSigned = std::function<bool(const CertificateFields& issuer, const CertificateFields& subject)>;

// For each certificate, false if it is only there as an issuer in another's chain, in whatever order they come.
// Without `has_signed`, a certificate is believed when it names its issuer, which can only make the leaves fewer.
std::vector<bool> leaves_among(std::span<const Certificate> certificates, const HasSigned& has_signed = {});

struct BrokenLink {
  const Certificate* issuer;
  std::string reason;
};
// Why the way up from the certificate with that index ends too soon: at an issuer that is not valid `now`, or that only
// has the right name, and for which none of the others could stand in. The issuers may all be left out.
std::optional<BrokenLink> broken_link(std::span<const Certificate> certificates, size_t index, int64_t now);

// Takes a UTCTime or a GeneralizedTime from the front of `der`. Empty if there is none.
std::optional<int64_t> take_time(ByteView& der);

}  // namespace pqsign
