// One member of a file of keys, whatever form it had there.
#pragma once

#include "engine/core/base/error.h"
#include "formats/keys/key_terms.h"
#include "formats/keys/keys.h"

namespace pqsign {

enum class KeyKind { Private, Encrypted, Public, Certificate, Id, Transferable, TransferablePrivate };

// Why pqsign cannot use a member that is well formed, and what it may be. That decides who may pass over it.
struct Unusable {
  enum class Kind {
    Classical,    // of an algorithm that pqsign can never trust, such as RSA
    PostQuantum,  // or of an algorithm that is not known, and so may be
    Other,        // it might name a key that pqsign trusts
  };

  Kind kind;
  Error reason;
};

struct KeyMember {
  KeyKind kind;
  SecretBytes der;                   // undecoded DER or packets; an id; or an encrypted key
  std::optional<Unusable> unusable;  // then `der` is empty, and `kind` only says whether it is private
  KeyNames names;
  KeyPurposes purposes;  // a certificate's are in `der`
  bool in_jwk_set = false;
  size_t line = 0;

  bool is_private() const {
    return kind == KeyKind::Private || kind == KeyKind::Encrypted || kind == KeyKind::TransferablePrivate;
  }
  bool is_transferable() const { return kind == KeyKind::Transferable || kind == KeyKind::TransferablePrivate; }
};

using KeyMembers = std::vector<KeyMember>;

struct WrongPassphrase : KeyError {
  WrongPassphrase()
      : KeyError("wrong passphrase, or the key is damaged", "check the passphrase, and where it is taken from") {}
};

inline KeyMember public_member(PublicKeyView key) {
  const Bytes der = encode_public_key(key);
  return {KeyKind::Public, {der.begin(), der.end()}};
}

inline KeyMember unusable_member(KeyKind kind, Unusable::Kind what, const std::string& reason, Hint hint = {}) {
  return {.kind = kind, .unusable = Unusable{what, KeyError(reason, std::move(hint))}};
}

}  // namespace pqsign
