// The container of a private key: RFC 5958's OneAsymmetricKey. Before 3.5, libcrypto's own type for it refuses
// version 2, which may hold the public key too, and since then it ignores that key.
#pragma once

#include <openssl/x509.h>

#include <cstdint>

namespace pqsign {

struct OneAsymmetricKey {
  ASN1_INTEGER* version;
  X509_ALGOR* algorithm;
  ASN1_OCTET_STRING* private_key;
  STACK_OF(X509_ATTRIBUTE) * attributes;  // may be null
  ASN1_BIT_STRING* public_key;            // may be null

  // In the manner of libcrypto's ASN1_ITEM_rptr, d2i and free. The private key is wiped as it is freed.
  static const ASN1_ITEM* type();
  static OneAsymmetricKey* parse(OneAsymmetricKey** reused, const uint8_t** der, long size);
  static void release(OneAsymmetricKey* key);
};

}  // namespace pqsign
