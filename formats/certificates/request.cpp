#include "formats/certificates/request.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include "engine/core/scheme/key.h"
#include "formats/keys/oid.h"

namespace pqsign::pki {
namespace {

constexpr auto extension_request = std::to_array<uint8_t>({0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x09, 0x0e});

// RFC 2985, section 5.4.2. Of two lists of names, another reader might take the other one.
void read_requested_names(DerReader attributes, Identity& identity) {
  bool has_names = false;
  while (!attributes.at_end()) {
    DerReader attribute = attributes.enter(DerTag::Sequence);
    if (!same(attribute.take(DerTag::Oid).content, extension_request)) continue;
    for (DerReader all = attribute.enter_last(DerTag::Set).enter_last(DerTag::Sequence); !all.at_end();) {
      const Extension extension = take_extension(all);
      if (!is(extension, ExtensionId::Names)) continue;
      if (std::exchange(has_names, true)) throw InputError("the request has two lists of names");
      identity.read_names(extension.value);
    }
  }
}

[[noreturn]] void refuse_key(const std::string& reason) {
  ERR_clear_error();
  throw KeyError(reason, "a key must be one of pqsign's, RSA of 2048 to 8192 bits, or ECDSA on P-256, P-384 or P-521");
}

// RFC 5480, section 2.1.1: a curve is named, and never spelled out.
bool has_usual_curve(DerReader parameters) {
  if (!parameters.next_is(DerTag::Oid)) return false;
  const ByteView der = parameters.take().whole;
  const int curve = OBJ_obj2nid(OwnedOid(parse_whole(d2i_ASN1_OBJECT, ASN1_OBJECT_free, der, "public key")).get());
  return curve == NID_X9_62_prime256v1 || curve == NID_secp384r1 || curve == NID_secp521r1;
}

Owned<EVP_PKEY, EVP_PKEY_free> sound_classical_key(const KeyInfo& info) {
  DerReader algorithm = DerReader(info.algorithm, "public key").enter(DerTag::Sequence);
  const OwnedOid oid(parse_whole(d2i_ASN1_OBJECT, ASN1_OBJECT_free, algorithm.take(DerTag::Oid).whole, "public key"));
  const int type = OBJ_obj2nid(oid.get());
  const bool is_rsa = type == NID_rsaEncryption || type == NID_rsassaPss;
  if (!is_rsa && type != NID_X9_62_id_ecPublicKey) refuse_key("the key's algorithm is " + oid_name(oid.get()));
  if (!is_rsa && !has_usual_curve(algorithm)) refuse_key("the key's curve is not accepted");

  Owned<EVP_PKEY, EVP_PKEY_free> key(parse_whole(d2i_PUBKEY, EVP_PKEY_free, info.whole, "public key"));
  const int bits = EVP_PKEY_get_bits(key.get());
  if (is_rsa && (bits < 2048 || bits > 8192)) refuse_key(fmt::format("the RSA key has {} bits", bits));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr));
  if (!context || EVP_PKEY_public_check_quick(context.get()) != 1) refuse_key("the key is not a sound one");
  return key;
}

}  // namespace

KeyInfo read_key_info(ByteView der) {
  DerReader fields = DerReader(der, "public key").enter_last(DerTag::Sequence);
  const KeyInfo info{der, fields.take(DerTag::Sequence).whole, fields.take_bits()};
  fields.finish();
  return info;
}

void read_request(ByteView der, Application& application) {
  application.identity.clear();
  application.request = der;
  application.proof = read_signed(der, request_kind);
  DerReader fields = DerReader(application.proof.signed_part, request_kind.noun).enter(DerTag::Sequence);
  if (fields.next_is(DerTag::Constructed0)) throw InputError("it is a certificate, and not a request");
  fields.expect(same(fields.take(DerTag::Integer).content, std::array<uint8_t, 1>{0}));
  application.identity.read_subject(fields.take(DerTag::Sequence).whole);
  application.key = read_key_info(fields.take(DerTag::Sequence).whole);
  if (!fields.at_end()) read_requested_names(fields.enter_last(DerTag::Constructed0), application.identity);
}

void write_request(DerWriter& der, const Identity& identity, PublicKeyView key) {
  identity.write_subject(der.begin(DerTag::Sequence).small_integer(0));
  der.encoded(encode_public_key(key)).begin(DerTag::Constructed0);
  if (identity.name_count() > 0) {
    der.begin(DerTag::Sequence).element(DerTag::Oid, extension_request).begin(DerTag::Set).begin(DerTag::Sequence);
    identity.write_names(der);
    der.end().end().end();
  }
  der.end().end();
}

KeyAlgorithms::KeyAlgorithms(Algorithms algorithms) {
  for (const Algorithm* algorithm : algorithms) {
    if (!algorithm->oid.empty()) identifiers_.emplace_back(algorithm_identifier(*algorithm), algorithm);
  }
}

const Algorithm* KeyAlgorithms::of(const KeyInfo& key) const {
  for (const auto& [identifier, algorithm] : identifiers_) {
    if (!same(identifier, key.algorithm)) continue;
    check_public_key(*algorithm, key.key);
    return algorithm;
  }
  return nullptr;
}

bool check_classical(const Application& application) {
  const auto key = sound_classical_key(application.key);
  if (application.request.empty()) return true;
  const Owned<X509_REQ, X509_REQ_free> request(
      parse_whole(d2i_X509_REQ, X509_REQ_free, application.request, "request"));
  const bool verifies = X509_REQ_verify(request.get(), key.get()) == 1;
  ERR_clear_error();
  return verifies;
}

}  // namespace pqsign::pki
