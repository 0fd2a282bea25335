#include "formats/envelopes/openpgp/key_packet.h"

#include <openssl/core_names.h>
#include <openssl/kdf.h>
#include <openssl/sha.h>

#include "engine/core/base/random.h"
#include "formats/envelopes/openpgp/signature.h"
#include "formats/text/text.h"

namespace pqsign::openpgp {
namespace {

// Sections 3.7, 9.3 and 9.6.
constexpr uint8_t usage_aead = 253, usage_cfb = 254;
constexpr uint8_t s2k_iterated = 3, s2k_argon2 = 4;
constexpr uint8_t cipher_aes128 = 7, cipher_aes256 = 9;
constexpr uint8_t mode_eax = 1, mode_ocb = 2, mode_gcm = 3;
constexpr uint8_t digest_sha256 = 8;
constexpr size_t s2k_salt_size = 8, ocb_nonce_size = 15, gcm_nonce_size = 12, aes_block_size = 16, tag_size = 16;

struct Protection {
  bool is_aead = true;
  uint8_t cipher = cipher_aes256;
  uint8_t mode = mode_ocb;
  const DigestAlgorithm* digest = digest_numbered(digest_sha256);
  ByteView salt;
  uint8_t coded_count = 255;  // the most
  ByteView nonce;

  size_t key_size() const { return 16 + size_t{8} * (cipher - cipher_aes128); }
};

[[noreturn]] void refuse_protection(std::string_view what) {
  throw KeyError(fmt::format("its passphrase protects it with {}, which libcrypto 3.0 or pqsign lacks", what),
                 "take the passphrase off a copy with its own program, as 'sq key password' does; then "
                 "'pqsign keygen --from COPY -o NAME' protects it again");
}

Protection take_protection(WireReader& fields) {
  const uint8_t usage = fields.bytes(1)[0];
  if (usage != usage_aead && usage != usage_cfb) refuse_protection("an obsolete method");
  WireReader parameters(fields.bytes(fields.bytes(1)[0]), a_key);
  Protection protection{.is_aead = usage == usage_aead, .cipher = parameters.bytes(1)[0]};
  if (protection.is_aead) protection.mode = parameters.bytes(1)[0];

  WireReader s2k(parameters.bytes(parameters.bytes(1)[0]), a_key);
  const uint8_t type = s2k.bytes(1)[0];
  if (type != s2k_iterated) refuse_protection(type == s2k_argon2 ? "Argon2" : "a rare way to derive keys");
  if (protection.cipher < cipher_aes128 || protection.cipher > cipher_aes256)
    refuse_protection("a cipher other than AES");
  if (protection.mode != mode_ocb && protection.mode != mode_gcm) {
    refuse_protection(protection.mode == mode_eax ? "the mode EAX" : "an unknown mode");
  }
  protection.digest = digest_numbered(s2k.bytes(1)[0]);
  if (protection.digest == nullptr || protection.digest->size < protection.key_size())
    refuse_protection("a short digest");
  protection.salt = s2k.bytes(s2k_salt_size);
  protection.coded_count = s2k.bytes(1)[0];

  protection.nonce = parameters.rest();
  const size_t aead_nonce_size = protection.mode == mode_ocb ? ocb_nonce_size : gcm_nonce_size;
  fields.expect(protection.nonce.size() == (protection.is_aead ? aead_nonce_size : aes_block_size));
  return protection;
}

// Section 3.7.1.3.
SecretBytes stretched(const Protection& protection, ByteView passphrase) {
  constexpr size_t piece_size = size_t{16} << 10;
  SecretBytes repeated;
  while (repeated.size() < piece_size) {
    append(repeated, protection.salt);
    append(repeated, passphrase);
  }

  const size_t count = size_t{16U + (protection.coded_count & 15U)} << ((protection.coded_count >> 4) + 6);
  Hasher hasher;
  hasher.start(*protection.digest);
  for (size_t left = std::max(count, s2k_salt_size + passphrase.size()); left > 0;) {
    const size_t size = std::min(left, repeated.size());
    hasher.update(ByteView(repeated).first(size));
    left -= size;
  }
  const Digest digest = hasher.finish();
  return {digest.bytes.begin(), digest.bytes.begin() + static_cast<ptrdiff_t>(protection.key_size())};
}

// Section 5.5.3.
SecretBytes cipher_key(const Protection& protection, Tag tag, ByteView passphrase) {
  SecretBytes material = stretched(protection, passphrase);
  if (!protection.is_aead) return material;

  std::array<uint8_t, 4> info = {packet_header(tag, 0)[0], version, protection.cipher, protection.mode};
  std::array<char, 7> digest = {"SHA256"};
  const std::array parameters = {
      OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest.data(), 0),
      OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, material.data(), material.size()),
      OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, info.data(), info.size()), OSSL_PARAM_construct_end()};
  const Owned<EVP_KDF, EVP_KDF_free> hkdf(EVP_KDF_fetch(nullptr, OSSL_KDF_NAME_HKDF, nullptr));
  const Owned<EVP_KDF_CTX, EVP_KDF_CTX_free> context(EVP_KDF_CTX_new(hkdf.get()));
  SecretBytes key(material.size());
  require(context && EVP_KDF_derive(context.get(), key.data(), key.size(), parameters.data()) == 1);
  return key;
}

enum class Direction { Open, Seal };

// Sealing with an AEAD adds its tag, and opening takes that off. Empty if the tag is wrong.
std::optional<SecretBytes> run_cipher(Direction direction, const Protection& protection, Tag tag, ByteView public_body,
                                      ByteView passphrase, ByteView input) {
  const StackWiper wiper;
  const bool seals = direction == Direction::Seal;
  const SecretBytes key = cipher_key(protection, tag, passphrase);
  const char* mode = !protection.is_aead ? "CFB" : protection.mode == mode_ocb ? "OCB" : "GCM";
  const Owned<EVP_CIPHER, EVP_CIPHER_free> cipher(
      EVP_CIPHER_fetch(nullptr, fmt::format("AES-{}-{}", 8 * key.size(), mode).c_str(), nullptr));
  if (!cipher) refuse_protection(fmt::format("the mode {}", mode));
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> owner(EVP_CIPHER_CTX_new());
  EVP_CIPHER_CTX* context = owner.get();
  const auto control = [&](int what, size_t size, uint8_t* bytes) {
    require(EVP_CIPHER_CTX_ctrl(context, what, static_cast<int>(size), bytes) == 1);
  };

  require(owner && EVP_CipherInit_ex2(context, cipher.get(), nullptr, nullptr, seals, nullptr) == 1);
  if (protection.is_aead) control(EVP_CTRL_AEAD_SET_IVLEN, protection.nonce.size(), nullptr);
  require(EVP_CipherInit_ex2(context, nullptr, key.data(), protection.nonce.data(), seals, nullptr) == 1);
  int size = 0;
  Bytes check(tag_size);
  if (protection.is_aead && !seals) {
    std::ranges::copy(input.last(tag_size), check.begin());
    input = input.first(input.size() - tag_size);
    control(EVP_CTRL_AEAD_SET_TAG, tag_size, check.data());
  }
  if (protection.is_aead) {
    const Bytes associated = joined(ByteView(packet_header(tag, 0)).first(1), public_body);
    require(EVP_CipherUpdate(context, nullptr, &size, associated.data(), static_cast<int>(associated.size())) == 1);
  }

  SecretBytes output(input.size() + aes_block_size);
  require(EVP_CipherUpdate(context, output.data(), &size, input.data(), static_cast<int>(input.size())) == 1);
  if (EVP_CipherFinal_ex(context, output.data() + size, &size) != 1) return std::nullopt;
  output.resize(input.size());
  if (protection.is_aead && seals) {
    control(EVP_CTRL_AEAD_GET_TAG, tag_size, check.data());
    append(output, check);
  }
  return output;
}

// Without an AEAD, the material's SHA-1 follows it. That only tells a wrong passphrase: the key is then derived again.
bool drop_checksum(SecretBytes& opened) {
  const size_t size = opened.size() - SHA_DIGEST_LENGTH;
  SecretBytes digest(SHA_DIGEST_LENGTH);
  require(SHA1(opened.data(), size, digest.data()) != nullptr);
  const bool matches = equal_secrets(digest, ByteView(opened).subspan(size));
  opened.resize(size);
  return matches;
}

Bytes hashed_form(uint8_t mark, ByteView body) {
  Bytes form = {mark};
  append_wire_string(form, body);
  return form;
}

}  // namespace

Bytes KeyPacket::hashed_form() const { return openpgp::hashed_form(0x9b, public_body); }
Bytes hashed_form_of_user_id(ByteView user_id) { return hashed_form(0xb4, user_id); }

std::string KeyPacket::fingerprint() const {
  return to_hex(Hasher().digest(*digest_numbered(digest_sha256), hashed_form()).view());
}

std::optional<KeyPacket> read_key_packet(const Packet& packet) {
  if (!is_primary(packet.tag) && !is_subkey(packet.tag)) return std::nullopt;
  WireReader fields(packet.body, a_key);
  if (fields.bytes(1)[0] != version) return std::nullopt;

  KeyPacket key{
      .tag = packet.tag, .created = fields.number(), .algorithm = fields.bytes(1)[0], .material = fields.string()};
  key.secret = fields.rest();
  key.public_body = packet.body.first(packet.body.size() - key.secret.size());
  fields.expect(is_secret(packet.tag) != key.secret.empty());
  return key;
}

Bytes public_body_of(const Key& key, int64_t created) {
  Bytes body = {version};
  append_wire_number(body, created);
  body.push_back(number_of(*key.algorithm));
  append_wire_string(body, key.public_key);
  return body;
}

SecretBytes private_material(const KeyPacket& key, const Passphrases& passphrases) {
  if (!key.is_protected()) return {key.secret.begin() + 1, key.secret.end()};

  constexpr size_t longest_material = size_t{64} << 10;
  WireReader fields(key.secret, a_key);
  const Protection protection = take_protection(fields);
  fields.expect(fields.rest().size() > SHA_DIGEST_LENGTH && fields.rest().size() <= longest_material);
  for (const SecretBytes& passphrase : passphrases()) {
    auto opened = run_cipher(Direction::Open, protection, key.tag, key.public_body, passphrase, fields.rest());
    if (opened && (protection.is_aead || drop_checksum(*opened))) return std::move(*opened);
  }
  throw WrongPassphrase();
}

void append_secret_packet(SecretBytes& out, Tag tag, ByteView public_body, ByteView material, ByteView passphrase) {
  SecretBytes body(public_body.begin(), public_body.end());
  if (passphrase.empty()) {
    body.push_back(0);
    append(body, material);
    return append_packet(out, tag, body);
  }

  std::array<uint8_t, s2k_salt_size + ocb_nonce_size> fresh{};
  fill_random(fresh);
  const Protection protection{.salt = ByteView(fresh).first(s2k_salt_size),
                              .nonce = ByteView(fresh).last(ocb_nonce_size)};
  constexpr uint8_t s2k_size = 3 + s2k_salt_size;
  append(body, std::to_array<uint8_t>({usage_aead, 3 + s2k_size + ocb_nonce_size, protection.cipher, protection.mode,
                                       s2k_size, s2k_iterated, digest_sha256}));
  append(body, protection.salt);
  body.push_back(protection.coded_count);
  append(body, protection.nonce);
  append(body, run_cipher(Direction::Seal, protection, tag, public_body, passphrase, material).value());
  append_packet(out, tag, body);
}

}  // namespace pqsign::openpgp
