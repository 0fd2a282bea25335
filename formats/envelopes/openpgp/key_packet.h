// One key packet of version 6 (RFC 9580, section 5.5), and the protection of its private half.
#pragma once

#include "engine/core/scheme/key.h"
#include "formats/envelopes/openpgp/packets.h"
#include "formats/keys/transferable.h"

namespace pqsign::openpgp {

inline constexpr std::string_view a_key = "OpenPGP key";

inline bool is_primary(Tag tag) { return tag == Tag::PublicKey || tag == Tag::SecretKey; }
inline bool is_subkey(Tag tag) { return tag == Tag::PublicSubkey || tag == Tag::SecretSubkey; }
inline bool is_secret(Tag tag) { return tag == Tag::SecretKey || tag == Tag::SecretSubkey; }

// It points into the packet.
struct KeyPacket {
  Tag tag;
  int64_t created = 0;
  uint8_t algorithm = 0;
  ByteView material;
  ByteView public_body;
  ByteView secret;  // all that follows that

  // As signatures and the fingerprint take it.
  Bytes hashed_form() const;
  std::string fingerprint() const;
  bool is_protected() const { return !secret.empty() && secret[0] != 0; }
};

// Empty unless it is a key of version 6. Throws Error if it is damaged.
std::optional<KeyPacket> read_key_packet(const Packet& packet);

Bytes public_body_of(const Key& key, int64_t created);

// The private half, in the clear. Throws Error.
SecretBytes private_material(const KeyPacket& key, const Passphrases& passphrases);

// Protects the material, unless the passphrase is empty.
void append_secret_packet(SecretBytes& out, Tag tag, ByteView public_body, ByteView material, ByteView passphrase);

Bytes hashed_form_of_user_id(ByteView user_id);

}  // namespace pqsign::openpgp
