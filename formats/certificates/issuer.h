// An authority's own certificate, and what that and those above it let its key sign.
#pragma once

#include <openssl/types.h>

#include <memory>

#include "formats/certificates/identity.h"
#include "formats/certificates/purpose.h"
#include "formats/keys/certificate.h"
#include "formats/keys/keys.h"

namespace pqsign::pki {

// Any thread may use it.
class Issuer {
 public:
  enum class Signing { Certificates, RevocationLists };

  // Finds the key's certificate, and any that are above it. Throws Error unless each is an authority's, and valid
  // `now`.
  Issuer(std::span<const Certificate> certificates, PublicKeyView key, Signing signing, int64_t now,
         const HasSigned& has_signed);

  ByteView subject() const { return subject_; }
  ByteView key_identifier() const { return key_identifier_; }

  // Each throws Error unless a certificate on those terms would be valid below this one.
  void check_purposes(const Purposes& purposes) const;
  void check_validity(const Validity& validity) const;

  // Whether a validator would take the identity for the issuer itself, whom no limit on names or paths then binds.
  bool has_subject_of(const Identity& identity) const;

  // Which of its name constraints a certificate with this signed part would break, if any. Where there are
  // constraints, libcrypto judges them, at some hundreds of microseconds each.
  std::optional<std::string> broken_constraint(const Identity& identity, ByteView signed_part,
                                               ByteView algorithm) const;

 private:
  void add_to_chain(const Certificate& certificate);

  Bytes subject_;
  Bytes key_identifier_;
  std::vector<std::pair<std::string, std::string>> attributes_;  // each OID, and its value as validators compare it
  std::vector<std::shared_ptr<X509>> chain_;                     // its own first
  std::vector<std::shared_ptr<void>> constraints_;
  int64_t not_after_ = std::numeric_limits<int64_t>::max();
};

}  // namespace pqsign::pki
