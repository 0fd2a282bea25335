// SubjectPublicKeyInfo, alone and in a certificate.
#include <openssl/sha.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>

#include "engine/core/base/owned.h"
#include "formats/keys/der.h"
#include "formats/keys/keys.h"
#include "formats/keys/oid.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t longest_spki_prefix = 64;
using SpkiPrefix = ShortBytes<longest_spki_prefix>;

// DER has one encoding for each key, so SEQUENCE {SEQUENCE {OID}, BIT STRING} is a fixed prefix followed by the key.
SpkiPrefix spki_prefix(std::string_view dotted_oid, size_t key_size) {
  std::array<uint8_t, longest_spki_prefix / 2> oid{};
  const int oid_size = a2d_ASN1_OBJECT(oid.data(), oid.size(), dotted_oid.data(), static_cast<int>(dotted_oid.size()));
  require(oid_size > 0);
  const DerHeader oid_header = der_header(DerTag::Oid, oid_size);
  constexpr std::array<uint8_t, 1> unused_bits = {0};

  SpkiPrefix fields;
  fields.append(der_header(DerTag::Sequence, oid_header.view().size() + oid_size).view());
  fields.append(oid_header.view());
  fields.append(ByteView(oid).first(oid_size));
  fields.append(der_header(DerTag::BitString, unused_bits.size() + key_size).view());
  fields.append(unused_bits);

  SpkiPrefix prefix;
  prefix.append(der_header(DerTag::Sequence, fields.view().size() + key_size).view());
  prefix.append(fields.view());
  return prefix;
}

// Under any OID that is read.
bool is_spki_of(const Algorithm& algorithm, ByteView der) {
  const size_t key_size = algorithm.public_key_size;
  if (der.size() <= key_size || der.size() > key_size + longest_spki_prefix) return false;
  const auto fits = [&](std::string_view oid) {
    return !oid.empty() && std::ranges::equal(der.first(der.size() - key_size), spki_prefix(oid, key_size).view());
  };
  return fits(algorithm.oid) || std::ranges::any_of(algorithm.other_oids, fits);
}

// A trust store lists a certificate that it distrusts in this way too.
bool is_rejected_for_signing(X509* certificate) {
  const STACK_OF(ASN1_OBJECT)* uses = X509_get0_reject_objects(certificate);
  for (int i = 0; i < sk_ASN1_OBJECT_num(uses); ++i) {
    const int use = OBJ_obj2nid(sk_ASN1_OBJECT_value(uses, i));
    if (use == NID_code_sign || use == NID_anyExtendedKeyUsage) return true;
  }
  return false;
}

}  // namespace

PublicKeyView decode_public_key(Algorithms algorithms, ByteView der) {
  for (const Algorithm* algorithm : algorithms) {
    if (is_spki_of(*algorithm, der)) return {algorithm, der.last(algorithm->public_key_size)};
  }
  const Owned<X509_PUBKEY, X509_PUBKEY_free> spki(parse_whole(d2i_X509_PUBKEY, X509_PUBKEY_free, der, "public key"));
  ASN1_OBJECT* oid = nullptr;
  X509_PUBKEY_get0_param(&oid, nullptr, nullptr, nullptr, spki.get());
  damaged(fmt::format("{} public key", algorithm_of(algorithms, oid).name));
}

Bytes encode_public_key(PublicKeyView key) {
  return joined(spki_prefix(key.algorithm->oid, key.key.size()).view(), key.key);
}

// SHA256() and EVP would start libcrypto's providers, which verifying one file otherwise never waits for.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
std::string key_id(PublicKeyView key) {
  const Bytes der = encode_public_key(key);
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX context;
  require(SHA256_Init(&context) == 1 && SHA256_Update(&context, der.data(), der.size()) == 1 &&
          SHA256_Final(digest.data(), &context) == 1);
  return to_hex(digest);
}
#pragma GCC diagnostic pop

Bytes public_key_of_certificate(ByteView der) {
  const Owned<X509, X509_free> certificate(parse_whole(d2i_X509_AUX, X509_free, der, "certificate"));
  if (is_rejected_for_signing(certificate.get())) {
    throw KeyError("the certificate's trust settings reject it for code signing");
  }
  return to_der<Bytes>(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(certificate.get()));
}

}  // namespace pqsign
