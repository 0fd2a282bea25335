#include "formats/keys/keys.h"

#include <fmt/core.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>

#include "engine/core/error.h"
#include "engine/core/owned.h"
#include "formats/keys/der.h"
#include "formats/keys/pkcs8.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

using Pkcs8 = Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free>;
using Container = Owned<OneAsymmetricKey, OneAsymmetricKey::release>;
using Spki = Owned<X509_PUBKEY, X509_PUBKEY_free>;

constexpr uint8_t seed_tag = 0x80;
constexpr uint8_t integer_tag = 0x02;
constexpr uint8_t bit_string_tag = 0x03;
constexpr uint8_t octet_string_tag = 0x04;
constexpr uint8_t oid_tag = 0x06;
constexpr uint8_t sequence_tag = 0x30;

ASN1_OBJECT* object_of(const Algorithm& algorithm) { return OBJ_txt2obj(std::string(algorithm.oid).c_str(), 1); }

const Algorithm& algorithm_of(Algorithms algorithms, const ASN1_OBJECT* oid) {
  std::array<char, 100> text{};
  OBJ_obj2txt(text.data(), text.size(), oid, 1);
  if (const Algorithm* algorithm = find_algorithm_by_oid(algorithms, text.data())) return *algorithm;
  const std::string_view dotted = text.data();
  std::string name(dotted);
  if (dotted.starts_with("1.3.6.1.4.1.2.267.")) {
    name = "round 3 Dilithium, which is not ML-DSA";
  } else if (dotted.starts_with("1.3.9999.3.")) {
    name = "a Falcon of an older encoding, or a hybrid with Falcon";
  } else if (OBJ_obj2txt(text.data(), text.size(), oid, 0) > 0) {
    name = text.data();
  }
  throw KeyError("the key's algorithm is " + name, Remedy::ListAlgorithms);
}

// No element here has a size from 128 to 255, which DER would write otherwise.
Bytes element_header(uint8_t tag, size_t size) {
  return size < 128 ? Bytes{tag, static_cast<uint8_t>(size)}
                    : Bytes{tag, 0x82, static_cast<uint8_t>(size >> 8), static_cast<uint8_t>(size)};
}

// DER has one encoding for each key, so a SubjectPublicKeyInfo is a fixed prefix followed by the key.
Bytes make_spki_prefix(std::string_view dotted_oid, size_t key_size) {
  Bytes oid(dotted_oid.size());  // its digits are longer than its encoding
  oid.resize(a2d_ASN1_OBJECT(oid.data(), static_cast<int>(oid.size()), dotted_oid.data(),
                             static_cast<int>(dotted_oid.size())));
  require(!oid.empty());
  const Bytes name = joined(element_header(oid_tag, oid.size()), oid);
  Bytes fields = joined(element_header(sequence_tag, name.size()), name);
  append(fields, element_header(bit_string_tag, 1 + key_size));
  fields.push_back(0);  // unused bits
  return joined(element_header(sequence_tag, fields.size() + key_size), fields);
}

// Whether `der` is a SubjectPublicKeyInfo of the algorithm, under any OID that is read.
bool is_spki_of(const Algorithm& algorithm, ByteView der) {
  constexpr size_t longest_prefix = 64;
  if (der.size() <= algorithm.public_key_size || der.size() > algorithm.public_key_size + longest_prefix) return false;
  const ByteView prefix = der.first(der.size() - algorithm.public_key_size);
  const auto fits = [&](std::string_view oid) {
    return !oid.empty() && std::ranges::equal(prefix, make_spki_prefix(oid, algorithm.public_key_size));
  };
  return fits(algorithm.oid) || std::ranges::any_of(algorithm.other_oids, fits);
}

// Takes the header of an element with this tag and size from the front of `der`, if it is there.
bool take_header(ByteView& der, uint8_t tag, size_t size) {
  const Bytes header = element_header(tag, size);
  if (der.size() < header.size() + size || !as_text(der).starts_with(as_text(header))) return false;
  der = der.subspan(header.size());
  return true;
}

// Appends the element's content.
bool take_element(ByteView& der, uint8_t tag, size_t size, SecretBytes& content) {
  if (!take_header(der, tag, size)) return false;
  append(content, der.first(size));
  der = der.subspan(size);
  return true;
}

// RFC 9881 and RFC 9935: the seed, the expanded key, or a sequence of both.
bool take_seed_or_expanded(ByteView& der, PrivateKeyParts& parts) {
  const Algorithm& algorithm = *parts.algorithm;
  const auto seed = [&](uint8_t tag) { return take_element(der, tag, algorithm.seed_size, parts.seed); };
  const auto expanded = [&] { return take_element(der, octet_string_tag, algorithm.private_key_size, parts.expanded); };
  const size_t both_size = 2 + algorithm.seed_size + 4 + algorithm.private_key_size;
  return take_header(der, sequence_tag, both_size) ? seed(octet_string_tag) && expanded()
                                                   : seed(seed_tag) || expanded();
}

// oqs-provider's layout is one string: the private key, then as a rule the public one.
bool take_wrapped_pair(ByteView& der, PrivateKeyParts& parts) {
  const size_t size = parts.algorithm->private_key_size;
  if (!take_element(der, octet_string_tag, size + parts.algorithm->public_key_size, parts.expanded)) {
    return take_element(der, octet_string_tag, size, parts.expanded);
  }
  append(parts.public_key, ByteView(parts.expanded).subspan(size));
  parts.expanded.resize(size);
  return true;
}

// Bouncy Castle's is SEQUENCE {0, f, g, F, SEQUENCE {h} OPTIONAL}, without the two header bytes.
bool take_fields(ByteView& der, const KeyFields& fields, PrivateKeyParts& parts) {
  SecretBytes version;
  if (der.size() < 4 || !take_header(der, sequence_tag, der.size() - 4) ||
      !take_element(der, integer_tag, 1, version) || version[0] != 0)
    return false;
  parts.expanded = {fields.private_header};
  for (const size_t size : fields.private_sizes) {
    if (!take_element(der, octet_string_tag, size, parts.expanded)) return false;
  }
  const size_t public_size = parts.algorithm->public_key_size - 1;
  if (!take_header(der, sequence_tag, 4 + public_size)) return true;
  parts.public_key = {fields.public_header};
  return take_element(der, octet_string_tag, public_size, parts.public_key);
}

bool take_bare(ByteView& der, size_t size, SecretBytes& content) {
  append(content, std::exchange(der, {}));
  return content.size() == size;
}

bool take_private_key(ByteView& der, PrivateKeyParts& parts) {
  const Algorithm& algorithm = *parts.algorithm;
  const std::optional<KeyFields>& fields = algorithm.keys.fields;
  switch (algorithm.keys.layout) {
    case KeyLayout::SeedOrExpanded: return take_seed_or_expanded(der, parts);
    case KeyLayout::WrappedSeed: return take_element(der, octet_string_tag, algorithm.seed_size, parts.seed);
    case KeyLayout::WrappedPair: return take_wrapped_pair(der, parts) || (fields && take_fields(der, *fields, parts));
    case KeyLayout::BareSeed: return take_bare(der, algorithm.seed_size, parts.seed);
    case KeyLayout::BarePrivateKey: return take_bare(der, algorithm.private_key_size, parts.expanded);
  }
  return false;
}

// Some layouts may have brought one already.
bool take_attached_public_key(const OneAsymmetricKey& container, PrivateKeyParts& parts) {
  if (container.public_key == nullptr) return true;
  const ByteView attached = content_of(container.public_key);
  if (parts.public_key.empty()) append(parts.public_key, attached);
  return attached.size() == parts.algorithm->public_key_size && std::ranges::equal(attached, parts.public_key);
}

}  // namespace

PublicKeyView decode_public_key(Algorithms algorithms, ByteView der) {
  for (const Algorithm* algorithm : algorithms) {
    if (is_spki_of(*algorithm, der)) return {algorithm, der.last(algorithm->public_key_size)};
  }
  const Spki spki(parse_whole(d2i_X509_PUBKEY, X509_PUBKEY_free, der, "public key"));
  ASN1_OBJECT* oid = nullptr;
  X509_PUBKEY_get0_param(&oid, nullptr, nullptr, nullptr, spki.get());
  damaged(fmt::format("{} public key", algorithm_of(algorithms, oid).name));
}

Bytes encode_public_key(PublicKeyView key) {
  return joined(make_spki_prefix(key.algorithm->oid, key.key.size()), key.key);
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
  const Owned<X509, X509_free> certificate(parse_whole(d2i_X509, X509_free, der, "certificate"));
  return to_der<Bytes>(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(certificate.get()));
}

PrivateKeyParts decode_private_key(Algorithms algorithms, ByteView der) {
  const Container container(parse_whole(OneAsymmetricKey::parse, OneAsymmetricKey::release, der, "private key"));
  PrivateKeyParts parts{&algorithm_of(algorithms, container->algorithm->algorithm)};
  ByteView rest = content_of(container->private_key);
  if (!take_private_key(rest, parts) || !rest.empty() || container->algorithm->parameter != nullptr ||
      !take_attached_public_key(*container, parts)) {
    damaged(fmt::format("{} private key", parts.algorithm->name));
  }
  return parts;
}

SecretBytes encode_private_key(const Algorithm& algorithm, ByteView stored) {
  SecretBytes inner;
  switch (algorithm.keys.layout) {
    case KeyLayout::SeedOrExpanded: append(inner, element_header(seed_tag, stored.size())); break;
    case KeyLayout::WrappedSeed:
    case KeyLayout::WrappedPair: append(inner, element_header(octet_string_tag, stored.size())); break;
    case KeyLayout::BareSeed: break;
    case KeyLayout::BarePrivateKey: stored = stored.first(algorithm.private_key_size); break;
  }
  append(inner, stored);
  const Pkcs8 pkcs8(PKCS8_PRIV_KEY_INFO_new());
  auto* owned = static_cast<uint8_t*>(OPENSSL_memdup(inner.data(), inner.size()));
  require(pkcs8 && owned != nullptr &&
          PKCS8_pkey_set0(pkcs8.get(), object_of(algorithm), 0, V_ASN1_UNDEF, nullptr, owned,
                          static_cast<int>(inner.size())) == 1);
  return to_der<SecretBytes>(i2d_PKCS8_PRIV_KEY_INFO, pkcs8.get());
}

}  // namespace pqsign
