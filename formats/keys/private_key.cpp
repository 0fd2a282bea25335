// What the privateKey octets of PKCS#8 hold: as the standards have it, and as vendors did before them.
#include <openssl/x509.h>

#include <algorithm>

#include "engine/core/base/owned.h"
#include "formats/keys/der_writer.h"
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

// RFC 5958. It is of version 2 if the public key is attached.
SecretBytes one_asymmetric_key(const Algorithm& algorithm, ByteView stored, ByteView attached) {
  DerWriter der;
  der.begin(DerTag::Sequence).small_integer(attached.empty() ? 0 : 1);
  der.begin(DerTag::Sequence).oid(algorithm.oid).end();

  der.begin(DerTag::OctetString);
  switch (algorithm.keys.layout) {
    case KeyLayout::SeedOrExpanded:
      der.element(stored.size() == algorithm.seed_size ? DerTag::Context0 : DerTag::OctetString, stored);
      break;
    case KeyLayout::WrappedSeed:
    case KeyLayout::WrappedPair: der.element(DerTag::OctetString, stored); break;
    case KeyLayout::BareSeed: der.encoded(stored); break;
    case KeyLayout::BarePrivateKey: der.encoded(stored.first(algorithm.private_key_size)); break;
  }
  der.end();

  if (!attached.empty()) der.bit_string(attached, DerTag::Context1);
  return der.end().take();
}

// Some tools store a composite's ML-DSA half expanded, or each half in a container as early drafts did.
void refuse_long_composite(const Algorithm& algorithm, ByteView octets) {
  if (algorithm.composition == nullptr || octets.size() <= algorithm.seed_size + 1) return;
  throw KeyError(fmt::format("the {} private key is expanded, or in an early draft's form, and is not the two seeds "
                             "that RFC 10073 prescribes",
                             algorithm.name),
                 "have the tool that made it write it in the seed form");
}

}  // namespace

PrivateKeyParts decode_private_key(Algorithms algorithms, ByteView der) {
  const Owned<OneAsymmetricKey, OneAsymmetricKey::release> container(
      parse_whole(OneAsymmetricKey::parse, OneAsymmetricKey::release, der, "private key"));
  PrivateKeyParts parts{&algorithm_of(algorithms, container->algorithm->algorithm)};
  const ByteView octets = content_of(container->private_key);
  const bool is_read = read_private_key(octets, parts);
  if (!is_read) refuse_long_composite(*parts.algorithm, octets);
  if (!is_read || container->algorithm->parameter != nullptr || !read_attached_public_key(*container, parts)) {
    damaged(fmt::format("{} private key", parts.algorithm->name));
  }
  return parts;
}

SecretBytes encode_private_key(const Algorithm& algorithm, ByteView stored) {
  return one_asymmetric_key(algorithm, stored, {});
}

SecretBytes encode_key_pair(PublicKeyView key, ByteView seed) {
  return one_asymmetric_key(*key.algorithm, seed, key.key);
}

}  // namespace pqsign
