#include "engine/core/key.h"

#include "engine/core/error.h"
#include "engine/device/cpu/cpu.h"
#include "engine/schemes/ed25519/ed25519.h"
#include "engine/schemes/falcon/checks.h"
#include "engine/schemes/mldsa/portable.h"
#include "engine/schemes/mlkem/key_checks.h"

namespace pqsign {
namespace {

const char* const restore_hint = "the key is damaged; restore it from a backup";

Key from_private_key(const Algorithm& algorithm, ByteView private_key) {
  const StackWiper wiper;
  Key key{&algorithm, Bytes(algorithm.public_key_size), SecretBytes(private_key.begin(), private_key.end())};
  const auto derive = algorithm.scheme == Scheme::MlKem    ? mlkem::derive_public_key
                      : algorithm.scheme == Scheme::Falcon ? falcon::derive_public_key
                                                           : mldsa::portable::derive_public_key;
  if (derive(algorithm, private_key, key.public_key)) return key;
  throw KeyError("the parts of the private key do not fit together", restore_hint);
}

}  // namespace

std::vector<Key> keys_from_seeds(const Algorithm& algorithm, ByteView seeds) {
  const size_t count = seeds.size() / algorithm.seed_size;
  std::vector<Key> keys(count, Key{&algorithm});
  if (!algorithm.runs_on_backends()) {
    for (size_t i = 0; i < count; ++i)
      keys[i] = ed25519::key_from_seed(algorithm, element(seeds, i, algorithm.seed_size));
    return keys;
  }
  Bytes public_keys(count * algorithm.public_key_size);
  SecretBytes private_keys(count * algorithm.private_key_size);
  cpu::open(cpu::fastest_path())->generate({algorithm, seeds, public_keys, private_keys});
  for (size_t i = 0; i < count; ++i) {
    append(keys[i].public_key, element(ByteView(public_keys), i, algorithm.public_key_size));
    append(keys[i].private_key, element(ByteView(private_keys), i, algorithm.private_key_size));
  }
  return keys;
}

Key complete_key(const Algorithm& algorithm, ByteView seed, ByteView private_key, ByteView public_key) {
  Key key =
      seed.empty() ? from_private_key(algorithm, private_key) : std::move(keys_from_seeds(algorithm, seed).front());
  if (!private_key.empty() && !equal_secrets(private_key, key.private_key)) {
    throw KeyError("the private key does not follow from its own seed", restore_hint);
  }
  if (!public_key.empty() && !equal_secrets(public_key, key.public_key)) {
    throw KeyError("the private key does not match the public key that is stored with it", restore_hint);
  }
  return key;
}

void check_public_key(const Algorithm& algorithm, ByteView public_key) {
  const char* hint = "the key is damaged; copy it again";
  if (algorithm.scheme == Scheme::MlKem && !mlkem::is_valid_public_key(algorithm, public_key)) {
    throw KeyError("the public key has a coefficient that is not below 3329", hint);
  }
  if (algorithm.scheme == Scheme::Falcon && !falcon::is_public_key(algorithm, public_key)) {
    throw KeyError("the public key has a wrong header, or a coefficient that is not below 12289", hint);
  }
}

}  // namespace pqsign
