#include "formats/keys/krl.h"

#include <openssl/evp.h>

#include <algorithm>

#include "formats/keys/keyring.h"
#include "formats/keys/openssh.h"
#include "formats/keys/ssh_wire.h"

namespace pqsign {
namespace krl {
namespace {

constexpr std::string_view list_noun = "key revocation list (KRL)";
constexpr std::string_view list_magic{"SSHKRL\n\0", 8};
constexpr uint32_t list_version = 1;

enum class Section : uint8_t { Certificates = 1, Keys = 2, Sha1 = 3, Signature = 4, Sha256 = 5, Extension = 255 };

std::string digest_of_blob(const EVP_MD* algorithm, ByteView blob) {
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(blob.data(), blob.size(), digest.data(), &size, algorithm, nullptr) != 1) {
    throw SystemError("libcrypto could not take a key's fingerprint");
  }
  return std::string(as_text(digest).substr(0, size));
}

}  // namespace
}  // namespace krl

bool is_krl(ByteView file) { return as_text(file).starts_with(krl::list_magic); }

Krl::Krl(ByteView file) {
  using namespace krl;
  WireReader reader(file, list_noun);
  reader.expect(as_text(reader.bytes(list_magic.size())) == list_magic);
  if (const uint32_t found = reader.number(); found != list_version) {
    throw KeyError(fmt::format("the {} is of version {}, not {}", list_noun, found, list_version));
  }
  reader.bytes(3 * sizeof(uint64_t));  // its serial, its date and its flags
  reader.string();                     // reserved
  reader.string();                     // a comment

  while (!reader.rest().empty()) {
    const uint8_t type = reader.bytes(1)[0];
    add_section(type, reader.string());
    if (Section{type} == Section::Signature) reader.string();  // which OpenSSH does not check either
  }
}

void Krl::add_section(uint8_t type, ByteView content) {
  using namespace krl;
  WireReader section(content, list_noun);
  switch (Section{type}) {
    case Section::Certificates:  // pqsign trusts none of OpenSSH's
    case Section::Signature: return;
    case Section::Keys:
      while (!section.rest().empty()) digests_.insert(digest_of_blob(EVP_sha256(), section.string()));
      return;
    case Section::Sha1:
    case Section::Sha256:
      while (!section.rest().empty()) {
        const std::string_view digest = section.text();
        section.expect(digest.size() == (Section{type} == Section::Sha1 ? 20 : 32));
        digests_.emplace(digest);
      }
      return;
    case Section::Extension: {
      const std::string_view name = section.text();
      if (section.bytes(1)[0] == 0) return;
      throw KeyError(
          fmt::format("the {} has the critical extension '{}', which pqsign lacks", list_noun, excerpt(name)));
    }
  }
  damaged(list_noun);
}

bool Krl::revokes(PublicKeyView key) const {
  return std::ranges::any_of(ssh_blobs_of(key), [this](const Bytes& blob) {
    return digests_.contains(krl::digest_of_blob(EVP_sha256(), blob)) ||
           digests_.contains(krl::digest_of_blob(EVP_sha1(), blob));
  });
}

}  // namespace pqsign
