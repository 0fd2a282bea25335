// Keys and containers as other tools write them, made by libcrypto.
#pragma once

#include <openssl/evp.h>
#include <openssl/x509.h>

#include "engine/core/base/owned.h"
#include "formats/keys/der.h"
#include "formats/keys/key_list.h"
#include "formats/keys/pem.h"
#include "formats/text/text.h"
#include "tests/formats/support.h"

namespace pqsign::test {

using LibcryptoKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using LibcryptoPkcs8 = Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free>;

inline LibcryptoKey new_ed25519_key() { return LibcryptoKey(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519")); }

inline SecretBytes pkcs8_of(const LibcryptoKey& key) {
  return to_der<SecretBytes>(i2d_PKCS8_PRIV_KEY_INFO, LibcryptoPkcs8(EVP_PKEY2PKCS8(key.get())).get());
}

inline Bytes unhex(std::string_view hex) {
  Bytes bytes(hex.size() / 2);
  EXPECT_TRUE(from_hex(hex, bytes)) << hex;
  return bytes;
}

inline std::string base64_of(ByteView bytes) {
  TextBuffer text;
  append_base64(text, bytes);
  return std::string(text.view());
}

inline std::string pem_of(KeyKind kind, ByteView der) {
  SecretBytes text;
  append_pem(text, kind, der);
  return std::string(as_text(text));
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), npos) << from;
  for (size_t at = 0; (at = text.find(from, at)) != npos; at += to.size()) text.replace(at, from.size(), to);
  return text;
}

}  // namespace pqsign::test
