// Writes detached CMS SignedData, as RFC 9882 has it.
#pragma once

#include "engine/core/hashes/digest.h"
#include "engine/core/scheme/algorithm.h"
#include "formats/keys/certificate.h"

namespace pqsign {

// Any thread may use it.
class CmsWriter {
 public:
  // What is the same for every file that one key signs.
  struct Signer {
    Bytes identifier;
    Bytes algorithm;
    Bytes protection;
  };

  struct Signature {
    const Signer* signer;
    ByteView signed_attributes;
    ByteView bytes;
  };

  // Each signature holds all of `certificates`, among which is the signer's. Throws Error.
  CmsWriter(Algorithms algorithms, const CertificateFields& signer, std::span<const Certificate> certificates);

  const Signer& signer() const { return signer_; }

  static const DigestAlgorithm& digest() { return *find_digest("sha512"); }

  // What the key is to sign, for content with that digest().
  Bytes signed_attributes(const Signer& signer, const Digest& content) const;

  // In DER.
  Bytes signed_data(std::span<const Signature> signatures) const;

 private:
  Bytes signer_info(const Signature& signature) const;

  // Each is encoded once, since an OID takes longer than the rest.
  Bytes digest_algorithm_;
  Bytes content_type_;
  Bytes message_digest_oid_;
  Bytes data_oid_;
  Bytes signed_data_oid_;
  Bytes certificates_;
  Signer signer_;
};

}  // namespace pqsign
