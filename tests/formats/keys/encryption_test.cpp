#include <openssl/pkcs12.h>

#include "formats/keys/keys.h"
#include "tests/formats/keys/support.h"

namespace pqsign::test {
namespace {

class KeyEncryption : public testing::Test {
 protected:
  Bytes encrypted(const char* passphrase, int scheme = -1, const EVP_CIPHER* cipher = EVP_aes_256_cbc()) const {
    const LibcryptoPkcs8 info(EVP_PKEY2PKCS8(key_.get()));
    const Owned<X509_SIG, X509_SIG_free> sealed(
        PKCS8_encrypt(scheme, cipher, passphrase, -1, nullptr, 0, 9, info.get()));
    return to_der<Bytes>(i2d_X509_SIG, sealed.get());
  }

  static SecretBytes opened(ByteView der, std::initializer_list<std::string_view> passphrases) {
    std::vector<SecretBytes> tried;
    for (const std::string_view passphrase : passphrases) tried.push_back(file_of(passphrase));
    return decrypt_private_key(der, tried);
  }

  SecretBytes plain() const { return pkcs8_of(key_); }

 private:
  LibcryptoKey key_ = new_ed25519_key();
};

TEST_F(KeyEncryption, EachPassphraseIsTriedEvenAnEmptyOne) {
  EXPECT_EQ(opened(encrypted("two\nlines"), {"two", "two\nlines"}), plain());
  EXPECT_EQ(opened(encrypted("two"), {"two", "two\nlines"}), plain());
  EXPECT_EQ(opened(encrypted(""), {"x", ""}), plain());
  EXPECT_EQ(opened(encrypted("", NID_pbe_WithSHA1And3_Key_TripleDES_CBC, nullptr), {""}), plain());
}

// One wrong passphrase in 256 gives sound padding.
TEST_F(KeyEncryption, NoWrongPassphraseOpensIt) {
  const Bytes der = encrypted("right");
  for (int i = 0; i < 2000; ++i) ASSERT_TRUE(refuses("wrong passphrase", [&] { opened(der, {std::to_string(i)}); }));
}

TEST_F(KeyEncryption, WhatLibcryptoLacksIsNamed) {
  const auto with = [](ByteView der, std::string_view oid, std::string_view other) {
    return unhex(replaced(to_hex(der), oid, other));
  };
  const Bytes pbes2 = encrypted("x");
  const Bytes pkcs12 = encrypted("x", NID_pbe_WithSHA1And3_Key_TripleDES_CBC, nullptr);
  const std::vector<std::pair<Bytes, std::string>> cases = {
      {with(pbes2, "60864801650304012a", "60864801650304017f"), "PBKDF2 and 2.16.840.1.101.3.4.1.127"},
      {with(pbes2, "60864801650304012a", "60864801650304012e"), "PBKDF2 and aes-256-gcm"},
      {with(pbes2, "2a864886f70d01050c", "2a864886f70d01057f"), "1.2.840.113549.1.5.127 and aes-256-cbc"},
      {with(pkcs12, "2a864886f70d010c0103", "2a864886f70d010c017f"), "1.2.840.113549.1.12.1.127"},
  };
  for (const auto& tried : cases) {
    EXPECT_TRUE(refuses(tried.second + ", which this libcrypto cannot open", [&] { opened(tried.first, {"x"}); }));
  }
}

}  // namespace
}  // namespace pqsign::test
