#include "engine/keys/issuers.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include "engine/core/base/owned.h"
#include "engine/keys/signature_check.h"
#include "formats/keys/der.h"
#include "formats/keys/oid.h"

namespace pqsign {
namespace {

bool libcrypto_verifies(const CertificateFields& issuer, const CertificateFields& subject) {
  const uint8_t* key_der = issuer.public_key_info.data();
  const uint8_t* certificate_der = subject.whole.data();
  const Owned<EVP_PKEY, EVP_PKEY_free> key(d2i_PUBKEY(nullptr, &key_der, std::ssize(issuer.public_key_info)));
  const Owned<X509, X509_free> certificate(d2i_X509(nullptr, &certificate_der, std::ssize(subject.whole)));
  const bool verifies = key && certificate && X509_verify(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  return verifies;
}

}  // namespace

HasSigned issuer_check(const Environment& environment) {
  return [&environment, verifies = signature_check(environment)](const CertificateFields& issuer,
                                                                 const CertificateFields& subject) {
    const ByteView key = issuer.public_key_info;
    if (unusable_algorithm(environment.algorithms, key)) return libcrypto_verifies(issuer, subject);
    ByteView field = subject.signature;
    const ByteView bits = take_content(field, DerTag::BitString).value_or(ByteView());
    return !bits.empty() &&
           verifies(decode_public_key(environment.algorithms, key), subject.signed_part, bits.subspan(1));
  };
}

}  // namespace pqsign
