#include "engine/key.h"

#include "engine/cpu/cpu.h"
#include "engine/ed25519.h"
#include "engine/error.h"
#include "engine/mldsa/portable.h"

namespace pqsign {

Key complete_key(const Algorithm& algorithm, ByteView seed, ByteView private_key) {
  if (algorithm.scheme == Scheme::Ed25519) return ed25519::key_from_seed(algorithm, seed);

  const char* hint = "the key is damaged; restore it from a backup";
  Key key{&algorithm, Bytes(algorithm.public_key_size), SecretBytes(algorithm.private_key_size)};
  if (seed.empty()) {
    const StackWiper wiper;
    if (!mldsa::portable::derive_public_key(algorithm, private_key, key.public_key)) {
      throw Error("the parts of the private key do not fit together", hint);
    }
    key.private_key.assign(private_key.begin(), private_key.end());
    return key;
  }
  cpu::open(cpu::fastest_path())->generate({algorithm, seed, key.public_key, key.private_key});
  if (!private_key.empty() && !equal_secrets(private_key, key.private_key)) {
    throw Error("the private key does not follow from its own seed", hint);
  }
  return key;
}

}  // namespace pqsign
