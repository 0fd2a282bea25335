#include "formats/keys/private_key_check.h"

#include <openssl/pkcs12.h>

#include "tests/formats/keys/support.h"

namespace pqsign::test {
namespace {

using PrivateKeyCheck = Seeded;

bool holds(const std::string& text) { return holds_private_key(as_bytes(text)); }

std::vector<Bytes> private_keys_in_der() {
  const LibcryptoKey rsa(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{1024}));
  const LibcryptoKey curve(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const LibcryptoPkcs8 info(EVP_PKEY2PKCS8(curve.get()));
  const Owned<X509_SIG, X509_SIG_free> sealed(PKCS8_encrypt(-1, EVP_aes_128_cbc(), "x", 1, nullptr, 0, 9, info.get()));
  const Owned<PKCS12, PKCS12_free> store(PKCS12_create("x", "name", curve.get(), nullptr, nullptr, 0, 0, 9, 9, 0));
  return {to_der<Bytes>(i2d_PrivateKey, rsa.get()), to_der<Bytes>(i2d_PrivateKey, curve.get()),
          to_der<Bytes>(i2d_PKCS8_PRIV_KEY_INFO, info.get()), to_der<Bytes>(i2d_X509_SIG, sealed.get()),
          to_der<Bytes>(i2d_PKCS12, store.get())};
}

TEST_F(PrivateKeyCheck, FindsAKeyHoweverItWasSavedEvenIfCutShort) {
  for (const Bytes& der : private_keys_in_der()) {
    const std::string pem = pem_of(KeyKind::Private, der);
    for (const std::string& file :
         {std::string(as_text(der)), base64_of(der) + "\n", pem, base64_of(as_bytes(pem)), in_utf16(pem),
          in_utf16(base64_of(der)), "# " + replaced(pem, "\n", "\n# "), "> " + replaced(pem, "\n", "\n> "),
          "+" + replaced(pem, "\n", "\n+"), R"({"key":")" + replaced(pem, "\n", "\\n"),
          pem_of(KeyKind::Certificate, der) + replaced(pem, "PRIVATE", "OPENSSH PRIVATE")}) {
      EXPECT_TRUE(holds(file)) << file;
      EXPECT_TRUE(holds(file.substr(0, file.size() - 41))) << file;
    }
  }
}

TEST_F(PrivateKeyCheck, FindsAKeyAmongOtherWords) {
  const auto quotations = [](const Bytes& der) {
    const std::string base64 = base64_of(der);
    std::string with_colons = to_hex(ByteView(der).first(1));
    for (const uint8_t& byte : ByteView(der).subspan(1)) with_colons += ':' + to_hex({&byte, 1});
    return std::vector<std::string>{"data:application/pkcs8;base64," + base64,
                                    "b'" + base64 + "'",
                                    "KEY=" + base64 + " # spare",
                                    replaced(R"({"from":"a/b","blob":")" + base64 + R"("})", "/", "\\/"),
                                    "hex:" + to_hex(der),
                                    "0x" + to_hex(der),
                                    "key = " + with_colons};
  };
  for (const Bytes& der : private_keys_in_der()) {
    for (const std::string& text : quotations(der)) EXPECT_TRUE(quotes_private_key(text)) << text;
  }
  for (const std::string& text : quotations(to_der<Bytes>(i2d_PUBKEY, new_ed25519_key().get()))) {
    EXPECT_FALSE(quotes_private_key(text)) << text;
  }
}

TEST_F(PrivateKeyCheck, FindsTheKeysOfOtherTools) {
  for (const char* file :
       {"-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nlFgE", "PuTTY-User-Key-File-3: ssh-ed25519\n",
        "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nComment: x", "# created\nAGE-SECRET-KEY-1QQ",
        "Private-Key: (2048 bit, 2 primes)\nmodulus:\n    00:c1", "ML-DSA-44 Private-Key:\r\nseed:\r\n    6c:3d",
        "untrusted comment: minisign encrypted secret key\r\nRWRT", R"({"keys": [{"kty": "AKP", "priv": "AAAA"}]})",
        R"({"d":"AAAA","kty":"OKP"})"}) {
    EXPECT_TRUE(holds(file)) << file;
  }
  EXPECT_TRUE(holds("\x94\x58\x04" + std::string(0x57, 'k') + "\xb4\x07release\x88\x90\x04"));
}

TEST_F(PrivateKeyCheck, PassesWhatIsPublic) {
  const Bytes der = to_der<Bytes>(i2d_PUBKEY, new_ed25519_key().get());
  for (const std::string& file : std::vector<std::string>{
           "", "0", "M", std::string(as_text(der)), base64_of(der), pem_of(KeyKind::Public, der),
           "Private-Key: kept in the safe\n",
           "untrusted comment: signature from minisign secret key\nRWRT\ntrusted comment: x\n",
           R"({"kty":"AKP","pub":"AAAA"})", R"({"message":"-----BEGIN PRIVATE KEY-----","signature":"AAAA"})"}) {
    EXPECT_FALSE(holds(file)) << file;
  }
}

TEST_F(PrivateKeyCheck, PassesSignaturesThatBeginAsAKeyDoes) {
  for (int round = 0; round < 4000; ++round) {
    Bytes signature = random_bytes(700);
    signature[0] = std::array<uint8_t, 4>{0x30, 0x94, 0x95, 0xc5}[round % 4];
    ASSERT_FALSE(holds_private_key(signature) || holds(base64_of(signature))) << round;
  }
}

}  // namespace
}  // namespace pqsign::test
