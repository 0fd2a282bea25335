#include "engine/device/key_derivation.h"

#include "engine/core/base/error.h"
#include "engine/device/host_block.h"

namespace pqsign {
namespace {

const char* const restore_hint = "the key is damaged; restore it from a backup";

[[noreturn]] void parts_do_not_fit() {
  throw KeyError("the parts of the private key do not fit together", restore_hint);
}

Key from_seed(Devices& devices, const Algorithm& algorithm, ByteView seed) {
  return std::move(keys_from_seeds(devices, algorithm, seed).front());
}

Key from_private_key(Devices& devices, const Algorithm& algorithm, ByteView private_key) {
  if (algorithm.keys.derive_public_key == nullptr) {
    Key key = from_seed(devices, algorithm, private_key.first(algorithm.seed_size));
    if (!equal_secrets(private_key, key.private_key)) parts_do_not_fit();
    return key;
  }
  const StackWiper wiper;
  Bytes public_key(algorithm.public_key_size);
  if (!algorithm.keys.derive_public_key(algorithm, private_key, public_key)) parts_do_not_fit();
  return make_key(algorithm, public_key, private_key);
}

}  // namespace

std::vector<Key> keys_from_seeds(Devices& devices, const Algorithm& algorithm, ByteView seeds) {
  const size_t count = seeds.size() / algorithm.seed_size;
  if (seeds.size() % algorithm.seed_size != 0) {
    check_key_part(algorithm, "seed", seeds.subspan(count * algorithm.seed_size), algorithm.seed_size);
  }
  std::vector<Key> keys;
  if (count == 0) return keys;
  devices.prepare(algorithm, [&](Backend& backend) {
    // A GPU's driver would stage any other memory in buffers that nothing wipes.
    HostBlock block(backend.host_memory());
    const auto [placed, public_keys, private_keys] =
        block.divide(std::array{seeds.size(), count * algorithm.public_key_size, count * algorithm.private_key_size});
    const WipedOnExit secret_seeds(placed);
    const WipedOnExit secret_keys(private_keys);
    std::ranges::copy(seeds, placed.begin());
    backend.generate({algorithm, placed, public_keys, private_keys});
    for (size_t i = 0; i < count; ++i) {
      keys.push_back(make_key(algorithm, element(public_keys, i, algorithm.public_key_size),
                              element(private_keys, i, algorithm.private_key_size)));
    }
  });
  return keys;
}

Key complete_key(Devices& devices, const Algorithm& algorithm, ByteView seed, ByteView private_key,
                 ByteView public_key) {
  if (!seed.empty()) check_key_part(algorithm, "seed", seed, algorithm.seed_size);
  if (seed.empty() || !private_key.empty()) {
    check_key_part(algorithm, "private key", private_key, algorithm.private_key_size);
  }
  Key key = seed.empty() ? from_private_key(devices, algorithm, private_key) : from_seed(devices, algorithm, seed);
  if (!private_key.empty() && !equal_secrets(private_key, key.private_key)) {
    throw KeyError("the private key does not follow from its own seed", restore_hint);
  }
  if (!public_key.empty() && !equal_secrets(public_key, key.public_key)) {
    throw KeyError("the private key does not match the public key that is stored with it", restore_hint);
  }
  return key;
}

}  // namespace pqsign
