#include "cli/commands.h"
#include "cli/keyring.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"

namespace pqsign {

ExitStatus pubkey(const KeyOptions& options) {
  Guard guard;
  guard.add_output("-", "the public key");
  guard_sources(guard, options.sources, ".key");
  guard_passphrase(guard, options.passphrase);
  guard.enforce();
  SecretBytes text;
  for (const Keyring ring = Keyring::of_private_keys(options, KeyUse::Any); const KnownKey& key : ring.keys()) {
    append_pem(text, KeyKind::Public, encode_public_key({key.key.algorithm, key.key.public_key}));
  }
  print(as_text(text));
  return Success;
}

}  // namespace pqsign
