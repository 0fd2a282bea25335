// Which trusted keys signed one text, such as a bundle's payload or a checksum list.
#pragma once

#include "engine/core/scheme/message.h"
#include "engine/keys/policy.h"

namespace pqsign {

struct SignedText {
  Framing framing;
  std::span<const ByteView> parts;  // one after another
  std::span<const Claim> claims;
};

// The keys that have a valid signature on it, in the ring's order. A key_id only says which key to try first.
KeyList find_signers(Devices& devices, const Keyring& keys, const SignedText& text);

// The same among the policy's keys, trusted and revoked.
Signers find_signers(Devices& devices, const Policy& policy, const SignedText& text);

}  // namespace pqsign
