#include "formats/keys/pkcs8.h"

#include <openssl/asn1t.h>

#include <utility>

namespace pqsign {
namespace {

// libcrypto also calls this for an object that it gives up half way through.
int wipe_private_key(int operation, ASN1_VALUE** value, const ASN1_ITEM* /*type*/, void* /*argument*/) {
  if (operation != ASN1_OP_FREE_PRE) return 1;
  ASN1_STRING_clear_free(std::exchange(reinterpret_cast<OneAsymmetricKey*>(*value)->private_key, nullptr));
  return 1;
}

ASN1_SEQUENCE_cb(OneAsymmetricKey, wipe_private_key) = {
    ASN1_SIMPLE(OneAsymmetricKey, version, ASN1_INTEGER),
    ASN1_SIMPLE(OneAsymmetricKey, algorithm, X509_ALGOR),
    ASN1_SIMPLE(OneAsymmetricKey, private_key, ASN1_OCTET_STRING),
    ASN1_IMP_SET_OF_OPT(OneAsymmetricKey, attributes, X509_ATTRIBUTE, 0),
    ASN1_IMP_OPT(OneAsymmetricKey, public_key, ASN1_BIT_STRING, 1),
} ASN1_SEQUENCE_END_cb(OneAsymmetricKey, OneAsymmetricKey)

}  // namespace

const ASN1_ITEM* OneAsymmetricKey::type() { return ASN1_ITEM_rptr(OneAsymmetricKey); }

OneAsymmetricKey* OneAsymmetricKey::parse(OneAsymmetricKey** reused, const uint8_t** der, long size) {
  return reinterpret_cast<OneAsymmetricKey*>(ASN1_item_d2i(reinterpret_cast<ASN1_VALUE**>(reused), der, size, type()));
}

void OneAsymmetricKey::release(OneAsymmetricKey* key) { ASN1_item_free(reinterpret_cast<ASN1_VALUE*>(key), type()); }

}  // namespace pqsign
