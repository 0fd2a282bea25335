// The signed parts of certificates (RFC 5280 and RFC 9881), many of which differ only in whom they are for.
#pragma once

#include "formats/certificates/identity.h"
#include "formats/certificates/purpose.h"
#include "formats/certificates/signed_object.h"
#include "formats/keys/key_terms.h"

namespace pqsign::pki {

// The most that RFC 5280 allows. All but the first two bits are random.
constexpr size_t serial_size = 20;

// Fills `serials` with as many as it holds.
void draw_serials(ByteSpan serials);

// The SHA-1 of a key, as RFC 5280 suggests, and nothing's safety rests on it. Other programs make the same, so an
// authority that pqsign renews stays the issuer of what it has issued.
constexpr size_t key_identifier_size = 20;
Bytes key_identifier(ByteView key);

// For one thread. It allocates nothing for each certificate.
class CertificateWriter {
 public:
  struct Settings {
    const Algorithm& algorithm;  // these three are the issuer's
    ByteView issuer;
    ByteView issuer_key_identifier;
    const Purposes& purposes;
    bool may_have_authorities_below = false;
  };

  explicit CertificateWriter(const Settings& settings);

  ByteView algorithm() const { return algorithm_; }
  void set_validity(const Validity& validity);

  // Appends a signed part. Its last key_identifier_size bytes are left for the caller to fill, so that many keys can be
  // hashed at once. Returns where in `out` the key's info ends.
  size_t append(TextBuffer& out, ByteView serial, const Identity& identity, ByteView key_info);

 private:
  Bytes algorithm_;
  Bytes issuer_;
  Bytes common_extensions_;
  DerWriter validity_;
  DerWriter subject_;
  DerWriter extensions_;
};

}  // namespace pqsign::pki
