// One public key in each form that a file may give it.
#pragma once

#include <fmt/core.h>

#include <set>

#include "formats/keys/der_writer.h"
#include "formats/keys/openssh.h"
#include "formats/keys/ssh_wire.h"
#include "tests/formats/keys/support.h"
#include "tests/support/algorithms.h"

namespace pqsign::test {

inline std::string text_of(ByteView bytes) { return std::string(as_text(bytes)); }

inline std::string block_of(std::string_view label, std::string_view der) {
  SecretBytes text;
  append_pem_block(text, label, as_bytes(der));
  return text_of(text);
}

struct SampleKey {
  const Algorithm* algorithm;
  Bytes key;

  // Any bytes are a public key of ML-DSA, and so are enough for a composite here.
  SampleKey(std::string_view name, uint8_t seed) : algorithm(&algorithm_named(name)), key(algorithm->public_key_size) {
    std::mt19937 random(seed);
    for (uint8_t& byte : key) byte = static_cast<uint8_t>(random());
    if (name == "ed25519") key = completed_key(*algorithm, key, {}).public_key;
  }

  std::string id() const { return key_id({algorithm, key}); }
  std::string der() const { return text_of(encode_public_key({algorithm, key})); }
  std::string pem() const { return block_of("PUBLIC KEY", der()); }

  // For ML-DSA and Ed25519. `more` is further members, each followed by a comma.
  std::string jwk(std::string_view more = "") const {
    TextBuffer digits;
    append_base64url(digits, key);
    const char* kind = algorithm->post_quantum ? R"("AKP","alg":"ML-DSA-44","pub")" : R"("OKP","crv":"Ed25519","x")";
    return fmt::format(R"({{{}"kty":{}:"{}"}})", more, kind, digits.view());
  }

  // For the composite and Ed25519.
  std::string ssh() const {
    const std::string_view type = algorithm->post_quantum ? ssh_key_types[key[0] % 2] : "ssh-ed25519";
    return fmt::format("{} {}", type, base64_of(encode_ssh_blob(type, key)));
  }

  // Valid throughout 2030, with no true signature. A key usage is the first byte of its bits.
  std::string certificate(std::string_view subject = "a", std::string_view issuer = "a", uint8_t usage = 0) const {
    DerWriter out;
    const auto name = [&](std::string_view text) {
      out.begin(DerTag::Sequence).begin(DerTag::Set).begin(DerTag::Sequence).oid("2.5.4.3");
      out.element(DerTag{V_ASN1_UTF8STRING}, as_bytes(text)).end().end().end();
    };
    const auto time = [&](std::string_view text) { out.element(DerTag{V_ASN1_UTCTIME}, as_bytes(text)); };

    out.begin(DerTag::Sequence).begin(DerTag::Sequence).small_integer(1);
    out.begin(DerTag::Sequence).oid(algorithm->oid).end();
    name(issuer);
    out.begin(DerTag::Sequence);
    time("300101000000Z");
    time("301231235959Z");
    out.end();
    name(subject);
    out.encoded(as_bytes(der()));
    if (usage != 0) {
      out.begin(DerTag::Constructed3).begin(DerTag::Sequence).begin(DerTag::Sequence).oid("2.5.29.15");
      out.begin(DerTag::OctetString).bit_string({&usage, 1}).end().end().end().end();
    }
    out.end().begin(DerTag::Sequence).oid(algorithm->oid).end().bit_string(as_bytes("unsigned"));
    return text_of(out.end().view());
  }
};

inline std::string pkcs7_of(std::string_view certificates) {
  DerWriter out;
  out.begin(DerTag::Sequence).oid("1.2.840.113549.1.7.2").begin(DerTag::Constructed0).begin(DerTag::Sequence);
  out.small_integer(1).element(DerTag::Set, {}).begin(DerTag::Sequence).oid("1.2.840.113549.1.7.1").end();
  out.element(DerTag::Constructed0, as_bytes(certificates)).element(DerTag::Set, {});
  return text_of(out.end().end().end().view());
}

inline std::string foreign_pem(std::string_view oid) {
  DerWriter out;
  out.begin(DerTag::Sequence).begin(DerTag::Sequence).oid(oid).end().bit_string(Bytes(57, 7)).end();
  return block_of("PUBLIC KEY", as_text(out.view()));
}

inline std::string rsa_pem() { return foreign_pem("1.2.840.113549.1.1.1"); }
inline std::string rsa_jwk() { return R"({"kty":"RSA","n":"AQAB","e":"AQAB"})"; }

inline std::string rsa_ssh() {
  Bytes blob = encode_ssh_blob("ssh-rsa", Bytes(3, 1));
  append_wire_string(blob, Bytes(131, 0x9d));  // so long that its base64 has no padding
  return "ssh-rsa " + base64_of(blob);
}

// As the program reads a file.
inline ListedKeys listed(std::string_view file, ListRole role) {
  const SecretBytes text = decode_text(file_of(file));
  return list_keys(builtin_algorithms(), read_key_members(builtin_algorithms(), text, role), role);
}

inline std::set<std::string> ids_in(std::string_view file, ListRole role) {
  const ListedKeys list = listed(file, role);
  std::set<std::string> ids(list.ids.begin(), list.ids.end());
  for (const ListedKey& key : list.keys) ids.insert(key_id({key.algorithm, key.key}));
  return ids;
}

}  // namespace pqsign::test
