#include "engine/keys/issuers.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include "engine/core/base/owned.h"
#include "engine/core/scheme/signature.h"
#include "engine/device/batcher.h"
#include "engine/device/devices.h"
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

bool scheme_verifies(Devices& devices, PublicKeyView issuer, const CertificateFields& subject) {
  ByteView field = subject.signature;
  const ByteView bits = take_content(field, DerTag::BitString).value_or(ByteView());
  return !bits.empty() && verifies_signed_part(devices, issuer, subject.signed_part, bits.subspan(1));
}

}  // namespace

bool verifies_signed_part(Devices& devices, PublicKeyView key, ByteView signed_part, ByteView signature) {
  if (!key.algorithm->signs() || !could_be_signature(*key.algorithm, signature)) return false;
  Batcher batcher(devices.absorber());
  const Ticket ticket = batcher.add(make_key(*key.algorithm, key.key), Message::whole(signed_part), signature);
  devices.run(devices.choose(), batcher.algorithms(), batcher.size(),
              [&](Backend& backend) { batcher.verify(backend); });
  return batcher.valid(ticket);
}

HasSigned issuer_check(const Environment& environment) {
  return [&environment, devices = std::shared_ptr<Devices>()](const CertificateFields& issuer,
                                                              const CertificateFields& subject) mutable {
    const ByteView key = issuer.public_key_info;
    if (unusable_algorithm(environment.algorithms, key)) return libcrypto_verifies(issuer, subject);
    if (!devices) devices.reset(new Devices({}, warnings_to(environment.listener)));
    return scheme_verifies(*devices, decode_public_key(environment.algorithms, key), subject);
  };
}

}  // namespace pqsign
