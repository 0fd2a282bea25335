// Reads key files into keyrings.
#pragma once

#include "engine/device/devices.h"
#include "engine/io/environment.h"
#include "engine/keys/sources.h"
#include "engine/keys/transferable_keys.h"
#include "formats/envelopes/mode.h"
#include "formats/keys/key_list.h"
#include "formats/keys/keyring.h"

namespace pqsign {

struct PrivateKeySources {
  Sources sources;
  std::optional<std::string> passphrase;  // where it comes from

  // For the keys of helpers, which PrivateKeys opens.
  std::optional<std::string> pin;  // where it comes from
  unsigned timeout_seconds = 120;
};

// A key that cannot serve `use` is an Error.
Keyring load_private_keys(const Environment& environment, Devices& devices, const PrivateKeySources& keys, KeyUse use);

struct GrantedKeys {
  Keyring ring;
  bool any_post_quantum = false;               // even among the members that cannot be used
  std::map<std::string, std::string> revoked;  // by id, the keys that have revoked themselves, and in which file
};

// A list that grants. A member that cannot serve `use` is passed over with a warning, unless there is no other. For a
// KEM it is an Error, since a recipient would go without; so is a certificate that is not valid now.
// `other_copies` of its transferable keys are merged with them.
GrantedKeys load_granted_keys(const Environment& environment, const Sources& sources, KeyUse use, KeysTaken taken,
                              std::span<const Bytes> other_copies = {});
Keyring load_public_keys(const Environment& environment, const Sources& sources, KeyUse use);

// Adds what a transferable key binds, as far as it is taken. Says why not, if it gives no key at all.
std::optional<Error> grant(GrantedKeys& granted, const TransferablePool::Member& member, KeysTaken taken);

// For a key that is about to sign or to be a recipient. Throws KeyError unless it is valid now.
void refuse_if_lapsed(const KnownKey& key);

// One file of a list. Its name stands before each error, and before the reason for each member that is passed over.
ListedKeys load_key_list(const Environment& environment, const std::string& file, ListRole role,
                         KeyUse use = KeyUse::Signatures);

// The same for a file that has been read.
ListedKeys read_key_list(const Environment& environment, const std::string& file, ByteView text, ListRole role,
                         KeyUse use = KeyUse::Signatures);

struct RequiredKeys {
  std::vector<std::string> ids;
  std::vector<Bytes> transferable;  // which may say more than the trusted copies do
};

// The ids of the keys that must have signed, each once. Throws Error for anything that cannot be read, or can never
// sign.
RequiredKeys load_required_keys(const Environment& environment, const Sources& sources);

}  // namespace pqsign
