// Revocation lists (RFC 5280, section 5), as their issuer reads and writes them. Verifiers leave them to libcrypto.
#pragma once

#include "formats/certificates/issuer.h"
#include "formats/certificates/signed_object.h"

namespace pqsign::pki {

// The content of a serial's INTEGER.
using Serial = ShortBytes<21>;

// As `openssl x509 -serial` writes it, but in lower case.
std::string serial_text(ByteView content);

// One in hex on each line of a decoded text, with any # comments. Anything else is an Error that names its line.
std::vector<Serial> parse_serials(std::string_view text);

// It points into its DER.
struct RevocationList {
  struct Entry {
    ByteView serial;
    ByteView whole;
    bool is_final;  // as against a hold, or the lifting of one
  };

  SignedObject object;
  ByteView issuer;
  ByteView next_update;  // with its header; empty if it has none
  ByteView number;       // the content of its INTEGER; empty if it has none
  std::vector<Entry> entries;

  // Whether it is the same issuer's, has a higher number, and lists all that the other does.
  bool succeeds(const RevocationList& older) const;
};

// It checks no signature. Throws Error, also for a list that is only part of its issuer's word, as a delta is.
RevocationList read_revocation_list(ByteView der);

// The signed part of the list that follows `previous`, which may be empty. It has each serial once, and
// those in `serials` for good.
SecretBytes write_revocation_list(const Issuer& issuer, ByteView algorithm, const RevocationList& previous,
                                  std::span<const Serial> serials, const Validity& validity);

}  // namespace pqsign::pki
