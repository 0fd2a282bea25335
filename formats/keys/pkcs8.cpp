#include "formats/keys/pkcs8.h"

#include <openssl/asn1t.h>

#include <utility>

#include "formats/keys/der.h"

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

int OneAsymmetricKey::encode(const OneAsymmetricKey* key, uint8_t** der) {
  return ASN1_item_i2d(reinterpret_cast<const ASN1_VALUE*>(key), der, type());
}

// A bit string that is parsed keeps its length. Of one that is set, libcrypto would drop the zeros at the end.
void OneAsymmetricKey::set_public_key(ByteView key) {
  Bytes der = joined(der_header(DerTag::BitString, 1 + key.size()).view(), std::array<uint8_t, 1>{0});
  append(der, key);
  const uint8_t* start = der.data();
  require(d2i_ASN1_BIT_STRING(&public_key, &start, std::ssize(der)) != nullptr && ASN1_INTEGER_set(version, 1) == 1);
}

void OneAsymmetricKey::release(OneAsymmetricKey* key) { ASN1_item_free(reinterpret_cast<ASN1_VALUE*>(key), type()); }

}  // namespace pqsign
