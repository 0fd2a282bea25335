// Keys that travel with their subkeys, and with their own signatures on those: OpenPGP's "transferable keys". This is
// all that the rest of the program knows of them. The code is in formats/envelopes/openpgp.
//
// `packets` are those of one key, as a KeyMember holds them, or else a lone revocation of one. Each call may throw
// Error.
#pragma once

#include "formats/keys/key_list.h"
#include "formats/keys/pem_blocks.h"

namespace pqsign {

// Empty if the block is of another kind.
std::optional<KeyMembers> read_transferable_members(const PemBlock& block);

// The same without armour. The first two never throw.
bool begins_with_transferable_key(ByteView bytes);
bool begins_with_transferable_private_key(ByteView bytes);
KeyMembers take_transferable_members(ByteView& bytes);

// Its own id, and then those of its subkeys, whether or not they are bound to it.
std::vector<std::string> transferable_ids(ByteView packets);

// All that is public in these copies of one key, each thing once.
Bytes merge_transferable(std::span<const ByteView> copies);

struct BoundKeys {
  std::string id;
  const Algorithm* algorithm = nullptr;
  std::vector<std::string> user_ids;
  std::vector<ListedKey> keys;       // those that may sign, newest first, and each once for each period in which it may
  std::vector<std::string> revoked;  // the ids that it has revoked itself; with its own, those of all its keys
};

using Verifies = std::function<bool(PublicKeyView key, ByteView message, ByteView signature)>;

// What its own valid signatures say.
BoundKeys bound_keys(Algorithms algorithms, ByteView packets, const Verifies& verifies);

// --- Private keys

bool has_private_half(ByteView packets, std::string_view id);
bool is_protected(ByteView packets);

// It is called only where a key is protected, and each passphrase that it gives is tried.
using Passphrases = std::function<std::span<const SecretBytes>()>;

PrivateKeyParts private_half(Algorithms algorithms, ByteView packets, std::string_view id,
                             const Passphrases& passphrases);

// The text of its file, with each key under the new passphrase, which may be empty.
SecretBytes private_file_of(ByteView packets, const Passphrases& older, ByteView newer);
std::string public_file_of(ByteView packets);

}  // namespace pqsign
