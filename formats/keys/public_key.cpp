// SubjectPublicKeyInfo, and the id of a key.
#include <openssl/sha.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <deque>

#include "engine/core/base/owned.h"
#include "formats/keys/der_writer.h"
#include "formats/keys/keys.h"
#include "formats/keys/oid.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t longest_spki_prefix = 64;

struct SpkiPrefix {
  std::string oid;
  size_t key_size;
  Bytes bytes;
};

// DER has one encoding for each key, so SEQUENCE {SEQUENCE {OID}, BIT STRING} is a fixed prefix followed by the key.
// Records may each bring a key, so a thread writes each prefix only once.
ByteView spki_prefix(std::string_view oid, size_t key_size) {
  thread_local std::deque<SpkiPrefix> written;
  for (const SpkiPrefix& prefix : written) {
    if (prefix.key_size == key_size && prefix.oid == oid) return prefix.bytes;
  }

  DerWriter der;
  der.begin(DerTag::Sequence).begin(DerTag::Sequence).oid(oid).end().bit_string(Bytes(key_size)).end();
  const ByteView prefix = der.view().first(der.view().size() - key_size);
  return written.emplace_back(SpkiPrefix{std::string(oid), key_size, {prefix.begin(), prefix.end()}}).bytes;
}

// Under any OID that is read.
bool is_spki_of(const Algorithm& algorithm, ByteView der) {
  const size_t key_size = algorithm.public_key_size;
  if (der.size() <= key_size || der.size() > key_size + longest_spki_prefix) return false;
  const auto fits = [&](std::string_view oid) {
    return !oid.empty() && std::ranges::equal(der.first(der.size() - key_size), spki_prefix(oid, key_size));
  };
  return fits(algorithm.oid) || std::ranges::any_of(algorithm.other_oids, fits);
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
  if (key.algorithm->oid.empty()) throw KeyError(fmt::format("an {} key has no form but its own", key.algorithm->name));
  return joined(spki_prefix(key.algorithm->oid, key.key.size()), key.key);
}

// SHA256() and EVP would start libcrypto's providers, which verifying one file otherwise never waits for.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
std::string key_id_of_der(ByteView public_key_info) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX context;
  require(SHA256_Init(&context) == 1 && SHA256_Update(&context, public_key_info.data(), public_key_info.size()) == 1 &&
          SHA256_Final(digest.data(), &context) == 1);
  return to_hex(digest);
}
#pragma GCC diagnostic pop

std::string key_id(PublicKeyView key) { return key_id_of_der(encode_public_key(key)); }

}  // namespace pqsign
