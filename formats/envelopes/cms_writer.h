// Writes detached CMS SignedData with one signer, as RFC 9882 has it.
#pragma once

#include <string>

#include "engine/core/base/secret.h"
#include "engine/core/hashes/digest.h"
#include "engine/core/scheme/algorithm.h"
#include "formats/keys/oid.h"

namespace pqsign {

// Any thread may use it.
class CmsWriter {
 public:
  // From a file of certificates: the signer's, and then any chain. Throws Error.
  CmsWriter(Algorithms algorithms, SecretBytes certificate_file);

  // Of the key in the signer's certificate.
  const std::string& key_id() const { return key_id_; }

  static const DigestAlgorithm& digest() { return *find_digest("sha512"); }

  // What the key is to sign, for content with that digest().
  Bytes signed_attributes(const Digest& content) const;

  // In DER.
  Bytes signed_data(ByteView signed_attributes, ByteView signature) const;

 private:
  Bytes signer_infos(ByteView signed_attributes, ByteView signature) const;

  std::string key_id_;
  OwnedOid digest_oid_;
  OwnedOid signature_oid_;

  // The elements that are the same for every file.
  Bytes identifier_;
  Bytes protection_;
  Bytes digest_algorithms_;
  Bytes certificates_;
};

}  // namespace pqsign
