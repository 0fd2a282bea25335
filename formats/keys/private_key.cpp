// What the privateKey octets of PKCS#8 hold: as the standards have it, and as vendors did before them.
#include <openssl/x509.h>

#include <algorithm>

#include "engine/core/base/owned.h"
#include "formats/keys/der.h"
#include "formats/keys/keys.h"
#include "formats/keys/oid.h"
#include "formats/keys/pkcs8.h"

namespace pqsign {
namespace {

// Appends the content of the next element, if that has this tag and size.
bool take_part(ByteView& der, DerTag tag, size_t size, SecretBytes& part) {
  const std::optional<ByteView> content = take_content(der, tag);
  if (!content || content->size() != size) return false;
  append(part, *content);
  return true;
}

// Its size tells a seed from a private key, and that from a private key followed by the public one.
bool read_string(ByteView bytes, PrivateKeyParts& parts) {
  const Algorithm& algorithm = *parts.algorithm;
  if (algorithm.stores_seed() && bytes.size() == algorithm.seed_size) {
    append(parts.seed, bytes);
    return true;
  }
  const size_t size = algorithm.private_key_size;
  if (bytes.size() != size && bytes.size() != size + algorithm.public_key_size) return false;
  append(parts.expanded, bytes.first(size));
  append(parts.public_key, bytes.subspan(size));
  return true;
}

// RFC 9881 and RFC 9935: SEQUENCE {seed, expandedKey}.
bool read_both(ByteView der, PrivateKeyParts& parts) {
  return take_part(der, DerTag::OctetString, parts.algorithm->seed_size, parts.seed) &&
         take_part(der, DerTag::OctetString, parts.algorithm->private_key_size, parts.expanded) && der.empty();
}

// Bouncy Castle: SEQUENCE {0, each field of the private key, SEQUENCE {the public key} OPTIONAL}.
bool read_fields(ByteView der, const KeyFields& fields, PrivateKeyParts& parts) {
  SecretBytes version;
  if (!take_part(der, DerTag::Integer, 1, version) || version[0] != 0) return false;
  parts.expanded = {fields.private_header};
  for (const size_t size : fields.private_sizes) {
    if (!take_part(der, DerTag::OctetString, size, parts.expanded)) return false;
  }
  if (der.empty()) return true;
  std::optional<ByteView> attached = take_content(der, DerTag::Sequence);
  parts.public_key = {fields.public_header};
  return attached && der.empty() &&
         take_part(*attached, DerTag::OctetString, parts.algorithm->public_key_size - 1, parts.public_key) &&
         attached->empty();
}

// No form with a header has the size of a bare one, so a bare key is never misread for its first bytes.
bool read_private_key(ByteView octets, PrivateKeyParts& parts) {
  if (read_string(octets, parts)) return true;
  const DerElement element = take_der_element(octets);
  if (!element.whole || !octets.empty()) return false;
  const KeyRules& rules = parts.algorithm->keys;
  if (element.tag == DerTag::OctetString) return read_string(element.content, parts);
  if (element.tag == DerTag::Sequence && rules.fields) return read_fields(element.content, *rules.fields, parts);
  if (rules.layout != KeyLayout::SeedOrExpanded) return false;
  if (element.tag == DerTag::Sequence) return read_both(element.content, parts);
  return element.tag == DerTag::Context0 && read_string(element.content, parts) && !parts.seed.empty();
}

// Some layouts may have brought one already.
bool read_attached_public_key(const OneAsymmetricKey& container, PrivateKeyParts& parts) {
  if (container.public_key == nullptr) return true;
  const ByteView attached = content_of(container.public_key);
  if (parts.public_key.empty()) append(parts.public_key, attached);
  return attached.size() == parts.algorithm->public_key_size && std::ranges::equal(attached, parts.public_key);
}

SecretBytes private_key_octets(const Algorithm& algorithm, ByteView stored) {
  SecretBytes octets;
  switch (algorithm.keys.layout) {
    case KeyLayout::SeedOrExpanded: append(octets, der_header(DerTag::Context0, stored.size()).view()); break;
    case KeyLayout::WrappedSeed:
    case KeyLayout::WrappedPair: append(octets, der_header(DerTag::OctetString, stored.size()).view()); break;
    case KeyLayout::BareSeed: break;
    case KeyLayout::BarePrivateKey: stored = stored.first(algorithm.private_key_size); break;
  }
  append(octets, stored);
  return octets;
}

}  // namespace

PrivateKeyParts decode_private_key(Algorithms algorithms, ByteView der) {
  const Owned<OneAsymmetricKey, OneAsymmetricKey::release> container(
      parse_whole(OneAsymmetricKey::parse, OneAsymmetricKey::release, der, "private key"));
  PrivateKeyParts parts{&algorithm_of(algorithms, container->algorithm->algorithm)};
  if (!read_private_key(content_of(container->private_key), parts) || container->algorithm->parameter != nullptr ||
      !read_attached_public_key(*container, parts)) {
    damaged(fmt::format("{} private key", parts.algorithm->name));
  }
  return parts;
}

SecretBytes encode_private_key(const Algorithm& algorithm, ByteView stored) {
  const SecretBytes octets = private_key_octets(algorithm, stored);
  const Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> pkcs8(PKCS8_PRIV_KEY_INFO_new());
  // The macro OPENSSL_memdup would put this file's path into the program.
  auto* owned = static_cast<uint8_t*>(CRYPTO_memdup(octets.data(), octets.size(), "", 0));
  require(pkcs8 && owned != nullptr &&
          PKCS8_pkey_set0(pkcs8.get(), OBJ_txt2obj(std::string(algorithm.oid).c_str(), 1), 0, V_ASN1_UNDEF, nullptr,
                          owned, static_cast<int>(octets.size())) == 1);
  return to_der<SecretBytes>(i2d_PKCS8_PRIV_KEY_INFO, pkcs8.get());
}

SecretBytes encode_key_pair(PublicKeyView key, ByteView seed) {
  const SecretBytes alone = encode_private_key(*key.algorithm, seed);
  const Owned<OneAsymmetricKey, OneAsymmetricKey::release> container(
      parse_whole(OneAsymmetricKey::parse, OneAsymmetricKey::release, alone, "private key"));
  container->set_public_key(key.key);
  return to_der<SecretBytes>(OneAsymmetricKey::encode, container.get());
}

}  // namespace pqsign
