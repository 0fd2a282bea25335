// Private keys under a passphrase: RFC 5958's EncryptedPrivateKeyInfo, with RFC 8018's schemes.
#include <openssl/evp.h>
#include <openssl/pkcs12.h>
#include <openssl/x509.h>

#include <array>
#include <optional>

#include "engine/core/base/owned.h"
#include "formats/keys/der.h"
#include "formats/keys/keys.h"
#include "formats/keys/pkcs8.h"

namespace pqsign {
namespace {

using Encrypted = Owned<X509_SIG, X509_SIG_free>;
using CipherContext = Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;

constexpr const char* encrypt_again = "have the tool that wrote it encrypt it again, with PBKDF2 and AES-256-CBC";

// What an encrypted key says of its encryption.
struct Encryption {
  std::string name;
  double work_factor = 0;  // the cost of deriving its key, in rounds of a hash or about their worth
};

std::string name_of(const X509_ALGOR* algorithm) {
  std::array<char, 100> name{};
  OBJ_obj2txt(name.data(), name.size(), algorithm->algorithm, 0);
  return name.data();
}

template <class T, void (*Free)(T*)>
Owned<T, Free> parameters_of(const X509_ALGOR* algorithm, const ASN1_ITEM* type) {
  Owned<T, Free> parameters(static_cast<T*>(ASN1_TYPE_unpack_sequence(type, algorithm->parameter)));
  if (!parameters) damaged("encrypted key");
  return parameters;
}

double number(const ASN1_INTEGER* integer) {
  uint64_t value = 0;
  return static_cast<double>(ASN1_INTEGER_get_uint64(&value, integer) == 1 ? value : UINT64_MAX);
}

[[noreturn]] void cannot_open(const std::string& encryption) {
  throw KeyError(fmt::format("it is encrypted with {}, which this libcrypto cannot open", encryption), encrypt_again);
}

Encryption encryption_of(const X509_ALGOR* scheme) {
  const int kind = OBJ_obj2nid(scheme->algorithm);
  if (kind != NID_pbes2) {
    if (EVP_PBE_find(EVP_PBE_TYPE_OUTER, kind, nullptr, nullptr, nullptr) != 1) cannot_open(name_of(scheme));
    if (kind == NID_id_pbkdf2) damaged("encrypted key");  // libcrypto lists it there, though it encrypts nothing
    return {name_of(scheme), number(parameters_of<PBEPARAM, PBEPARAM_free>(scheme, ASN1_ITEM_rptr(PBEPARAM))->iter)};
  }
  const auto pbes2 = parameters_of<PBE2PARAM, PBE2PARAM_free>(scheme, ASN1_ITEM_rptr(PBE2PARAM));
  const X509_ALGOR* derivation = pbes2->keyfunc;
  const std::string name = fmt::format("{} and {}", name_of(derivation), name_of(pbes2->encryption));
  if (OBJ_obj2nid(derivation->algorithm) == NID_id_pbkdf2) {
    return {name, number(parameters_of<PBKDF2PARAM, PBKDF2PARAM_free>(derivation, ASN1_ITEM_rptr(PBKDF2PARAM))->iter)};
  }
  if (OBJ_obj2nid(derivation->algorithm) != NID_id_scrypt) cannot_open(name);
  const auto scrypt = parameters_of<SCRYPT_PARAMS, SCRYPT_PARAMS_free>(derivation, ASN1_ITEM_rptr(SCRYPT_PARAMS));
  const double blocks = number(scrypt->costParameter) * number(scrypt->blockSize);
  constexpr double blocks_in_a_mebibyte = 8192;
  return {fmt::format("{}, in {:.0f} MiB of memory", name, blocks / blocks_in_a_mebibyte),
          blocks * number(scrypt->parallelizationParameter)};
}

// Null if libcrypto lacks a part of the scheme, which has nothing to do with the passphrase.
CipherContext start_decrypting(const X509_ALGOR* scheme, ByteView passphrase) {
  CipherContext context(EVP_CIPHER_CTX_new());
  const char* text = passphrase.empty() ? "" : as_text(passphrase).data();  // to PKCS#12's schemes, null is not ""
  constexpr int decrypt = 0;
  if (!context || EVP_PBE_CipherInit(scheme->algorithm, text, static_cast<int>(passphrase.size()), scheme->parameter,
                                     context.get(), decrypt) != 1) {
    return nullptr;
  }
  const auto flags = EVP_CIPHER_get_flags(EVP_CIPHER_CTX_get0_cipher(context.get()));
  return (flags & EVP_CIPH_FLAG_AEAD_CIPHER) == 0 ? std::move(context) : nullptr;  // it would not be given its tag
}

// Nothing authenticates the plaintext: a wrong passphrase shows as wrong padding, or as bytes that are no key.
std::optional<SecretBytes> decrypted(EVP_CIPHER_CTX* context, ByteView ciphertext) {
  SecretBytes plain(ciphertext.size() + EVP_MAX_BLOCK_LENGTH);
  int size = 0;
  int last = 0;
  if (EVP_DecryptUpdate(context, plain.data(), &size, ciphertext.data(), static_cast<int>(ciphertext.size())) != 1 ||
      EVP_DecryptFinal_ex(context, &plain[size], &last) != 1) {
    return std::nullopt;
  }
  const uint8_t* end = plain.data();
  const Owned<OneAsymmetricKey, OneAsymmetricKey::release> key(OneAsymmetricKey::parse(nullptr, &end, size + last));
  if (!key) return std::nullopt;
  plain.resize(end - plain.data());
  return plain;
}

}  // namespace

// PKCS8_encrypt() would parse the key, and libcrypto 3.0 cannot parse one that has its public key attached.
SecretBytes encrypt_private_key(ByteView der, ByteView passphrase) {
  constexpr int salt_size = 16;
  const Owned<X509_ALGOR, X509_ALGOR_free> scheme(
      PKCS5_pbe2_set_iv(EVP_aes_256_cbc(), passphrase_rounds, nullptr, salt_size, nullptr, NID_hmacWithSHA256));
  uint8_t* ciphertext = nullptr;
  int size = 0;
  if (!scheme || PKCS12_pbe_crypt(scheme.get(), as_text(passphrase).data(), static_cast<int>(passphrase.size()),
                                  der.data(), static_cast<int>(der.size()), &ciphertext, &size, 1) == nullptr) {
    throw KeyError("libcrypto could not encrypt the key");
  }
  const Owned<ASN1_STRING, ASN1_STRING_free> content(ASN1_OCTET_STRING_new());
  if (!content) throw std::bad_alloc();
  ASN1_STRING_set0(content.get(), ciphertext, size);

  DerWriter encrypted;
  encrypted.begin(DerTag::Sequence).encoded(to_der<Bytes>(i2d_X509_ALGOR, scheme.get()));
  return encrypted.element(DerTag::OctetString, content_of(content.get())).end().take();
}

SecretBytes decrypt_private_key(ByteView der, std::span<const SecretBytes> passphrases) {
  const Encrypted encrypted(parse_whole(d2i_X509_SIG, X509_SIG_free, der, "encrypted key"));
  const X509_ALGOR* scheme = nullptr;
  const ASN1_OCTET_STRING* ciphertext = nullptr;
  X509_SIG_get0(encrypted.get(), &scheme, &ciphertext);
  const Encryption encryption = encryption_of(scheme);
  if (encryption.work_factor > most_passphrase_rounds) {
    throw KeyError(fmt::format("its encryption asks for more than the limit of {} rounds", most_passphrase_rounds),
                   encrypt_again);
  }
  for (const SecretBytes& passphrase : passphrases) {
    const CipherContext context = start_decrypting(scheme, passphrase);
    if (!context) cannot_open(encryption.name);
    if (auto key = decrypted(context.get(), content_of(ciphertext))) return std::move(*key);
  }
  throw WrongPassphrase();
}

}  // namespace pqsign
