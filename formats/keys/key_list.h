// What the members of a file of keys come to, in a list that grants, requires or revokes.
#pragma once

#include "formats/keys/certificate.h"
#include "formats/keys/key_reader.h"

namespace pqsign {

// What a job wants keys for.
enum class KeyUse { Signatures, Kem, Any };

// Throws KeyError unless keys of the algorithm can do that.
void check_use(const Algorithm& algorithm, KeyUse use);

// The hint for a key that is refused for its dates or its purposes.
inline constexpr const char* take_bare_key =
    "'pqsign pubkey -p FILE' prints the bare key, if you mean to trust that alone";

struct ListedKey {
  const Algorithm* algorithm;
  Bytes key;
  Validity validity;
  KeyNames names;
  Bytes certificate;  // that it came in, if any
};

struct ListedKeys {
  std::vector<ListedKey> keys;
  std::vector<std::string> ids;           // only in a list that restricts
  std::vector<SecretBytes> private_keys;  // only in one that revokes: PKCS#8, whose public halves count
  std::vector<Bytes> transferable;        // in none that revokes; a TransferablePool tells which keys they bind

  // In a list that grants, any member that cannot be used. In one that revokes, only keys that can be no signer's.
  std::vector<Error> passed_over;
  std::vector<std::string> passed_over_ids;  // of those that have an X.509 form
  bool passed_over_post_quantum = false;
};

// In a list that revokes, every certificate counts. In any other, those of a chain mean its leaf; see leaves_among()
// for `has_signed`. Only a list that grants is held to `use` and to each key's stated purposes. Throws Error.
ListedKeys list_keys(Algorithms algorithms, const KeyMembers& members, ListRole role, KeyUse use = KeyUse::Signatures,
                     const HasSigned& has_signed = {});

// There is at least one, and each is meant for `use`. Throws Error.
KeyMembers private_members(KeyMembers members, KeyUse use);

// The members that are certificates, into which the result points. Throws Error if one is damaged.
std::vector<Certificate> certificates_among(const KeyMembers& members);

}  // namespace pqsign
