#include "formats/keys/openssh_private.h"

#include <openssl/evp.h>

#include <algorithm>
#include <climits>

#include "engine/core/base/owned.h"
#include "formats/keys/bcrypt_pbkdf.h"
#include "formats/keys/keyring.h"
#include "formats/keys/openssh.h"
#include "formats/keys/ssh_wire.h"

namespace pqsign {
namespace openssh_private {
namespace {

constexpr std::string_view key_noun = "OpenSSH key";
constexpr std::string_view key_magic{"openssh-key-v1\0", 15};
constexpr std::string_view no_cipher = "none";
constexpr const char* protect_again = "'ssh-keygen -p -f FILE' encrypts it again in the usual way";

struct Cipher {
  std::string_view name;
  const EVP_CIPHER* (*get)();
  size_t tag_size = 0;
};

constexpr std::array<Cipher, 9> ciphers = {{{"aes256-ctr", EVP_aes_256_ctr},
                                            {"aes192-ctr", EVP_aes_192_ctr},
                                            {"aes128-ctr", EVP_aes_128_ctr},
                                            {"aes256-cbc", EVP_aes_256_cbc},
                                            {"aes192-cbc", EVP_aes_192_cbc},
                                            {"aes128-cbc", EVP_aes_128_cbc},
                                            {"aes256-gcm@openssh.com", EVP_aes_256_gcm, 16},
                                            {"aes128-gcm@openssh.com", EVP_aes_128_gcm, 16},
                                            {"3des-cbc", EVP_des_ede3_cbc}}};

struct Container {
  std::string_view cipher;
  std::string_view derivation;
  ByteView derivation_options;
  ByteView open_part;
  ByteView secret_part;
  ByteView tag;
};

Container read_container(ByteView block) {
  WireReader file(block, key_noun);
  file.expect(as_text(file.bytes(key_magic.size())) == key_magic);
  Container container{file.text(), file.text(), file.string()};
  file.expect(file.number() == 1);
  container.open_part = file.string();
  container.secret_part = file.string();
  container.tag = file.rest();
  return container;
}

SecretBytes write_plain_container(ByteView open_part, ByteView secret_part) {
  Bytes start(key_magic.begin(), key_magic.end());
  append_wire_string(start, as_bytes(no_cipher));
  append_wire_string(start, as_bytes(no_cipher));  // the derivation, and its options
  append_wire_string(start, {});
  append_wire_number(start, 1);
  append_wire_string(start, open_part);
  append_wire_number(start, secret_part.size());
  SecretBytes block(start.begin(), start.end());
  append(block, secret_part);
  return block;
}

struct Protection {
  const Cipher* cipher;
  ByteView salt;
  uint32_t rounds;
};

Protection protection_of(const Container& container) {
  const auto* cipher = std::ranges::find(ciphers, container.cipher, &Cipher::name);
  if (cipher == ciphers.end() || container.derivation != "bcrypt") {
    throw KeyError(fmt::format("it is encrypted with {} and {}, which pqsign cannot open",
                               excerpt(container.derivation), excerpt(container.cipher)),
                   protect_again);
  }

  WireReader options(container.derivation_options, key_noun);
  const Protection protection{cipher, options.string(), options.number()};
  options.expect(options.rest().empty() && protection.rounds > 0 && container.tag.size() == cipher->tag_size &&
                 container.secret_part.size() % 8 == 0 && !container.secret_part.empty() &&
                 container.secret_part.size() <= INT_MAX);
  if (protection.rounds > most_bcrypt_rounds) {
    throw KeyError(fmt::format("its encryption asks for more than the limit of {} rounds", most_bcrypt_rounds),
                   protect_again);
  }
  return protection;
}

// The plaintext begins with the same number twice, which shows a wrong passphrase where there is no tag.
std::optional<SecretBytes> deciphered(const Container& container, const Protection& protection, ByteView passphrase) {
  const EVP_CIPHER* cipher = protection.cipher->get();
  const size_t key_size = EVP_CIPHER_get_key_length(cipher);
  const SecretBytes key_and_iv =
      bcrypt_pbkdf(passphrase, protection.salt, protection.rounds, key_size + EVP_CIPHER_get_iv_length(cipher));

  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
  Bytes tag(container.tag.begin(), container.tag.end());
  if (!context || EVP_DecryptInit_ex(context.get(), cipher, nullptr, key_and_iv.data(), &key_and_iv[key_size]) != 1 ||
      EVP_CIPHER_CTX_set_padding(context.get(), 0) != 1 ||
      (!tag.empty() &&
       EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG, static_cast<int>(tag.size()), tag.data()) != 1)) {
    throw KeyError(fmt::format("it is encrypted with {}, which this libcrypto cannot open", container.cipher),
                   protect_again);
  }

  const ByteView secret = container.secret_part;
  SecretBytes plain(secret.size() + EVP_MAX_BLOCK_LENGTH);
  int size = 0;
  int last = 0;
  if (EVP_DecryptUpdate(context.get(), plain.data(), &size, secret.data(), static_cast<int>(secret.size())) != 1 ||
      EVP_DecryptFinal_ex(context.get(), &plain[size], &last) != 1 ||
      !equal_secrets(ByteView(plain).first(4), ByteView(plain).subspan(4, 4))) {
    return std::nullopt;
  }
  plain.resize(secret.size());
  return plain;
}

}  // namespace
}  // namespace openssh_private

bool is_openssh_private_key(ByteView block) { return as_text(block).starts_with(openssh_private::key_magic); }

KeyMember read_openssh_private_key(Algorithms algorithms, ByteView block) {
  using namespace openssh_private;
  const Container container = read_container(block);
  WireReader open_part(container.open_part, key_noun);
  const std::string_view type = open_part.text();
  const Algorithm* algorithm = algorithm_of_ssh_key(algorithms, type);
  if (algorithm == nullptr) return ssh_key_of_other_type(KeyKind::Private, type);
  const ByteView key = open_part.string();
  open_part.expect(key.size() == algorithm->public_key_size);

  const KeyNames names{.ssh_type = std::string(type)};
  if (container.cipher != no_cipher) {
    protection_of(container);  // so that no one is asked for a passphrase in vain
    return {.kind = KeyKind::Encrypted, .der = {block.begin(), block.end()}, .names = names};
  }

  WireReader secret_part(container.secret_part, key_noun);
  const uint32_t check = secret_part.number();
  secret_part.expect(secret_part.number() == check && container.tag.empty() && secret_part.text() == type);
  secret_part.expect(std::ranges::equal(secret_part.string(), key));

  // Ed25519's seed is followed by its public key again. Then come a comment and padding.
  const ByteView secret = secret_part.string();
  secret_part.expect(secret.size() == algorithm->seed_size + (algorithm->post_quantum ? 0 : key.size()));
  return {.kind = KeyKind::Private,
          .der = encode_key_pair({algorithm, key}, secret.first(algorithm->seed_size)),
          .names = names};
}

SecretBytes decrypt_openssh_key(ByteView block, std::span<const SecretBytes> passphrases) {
  using namespace openssh_private;
  const Container container = read_container(block);
  const Protection protection = protection_of(container);
  for (const SecretBytes& passphrase : passphrases) {
    if (const auto plain = deciphered(container, protection, passphrase)) {
      return write_plain_container(container.open_part, *plain);
    }
  }
  throw WrongPassphrase();
}

}  // namespace pqsign
