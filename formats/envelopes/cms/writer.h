// Writes detached CMS SignedData, as RFC 9882 has it.
#pragma once

#include "engine/core/base/secret.h"
#include "engine/core/hashes/digest.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// Any thread may use it.
class CmsWriter {
 public:
  // What is the same for every file that one key signs.
  struct Signer {
    std::string key_id;
    Bytes identifier;
    Bytes algorithm;
    Bytes protection;
  };

  struct Signature {
    const Signer* signer;
    ByteView signed_attributes;
    ByteView bytes;
  };

  // From a file of certificates: the signer's, and then any chain. Throws Error.
  CmsWriter(Algorithms algorithms, SecretBytes certificate_file);

  // That of the first certificate.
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
