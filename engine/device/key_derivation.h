// Private keys, from what their files hold. A seed is expanded only on one of the job's devices, and only after that
// device has passed its known-answer test.
#pragma once

#include "engine/core/scheme/key.h"
#include "engine/device/devices.h"

namespace pqsign {

// One for each seed, which is much quicker for many than one at a time.
std::vector<Key> keys_from_seeds(Devices& devices, const Algorithm& algorithm, ByteView seeds);

// From a seed, a fully encoded private key or both, and perhaps the public key; what is not known is empty. Whatever
// can be derived is derived again and compared. A wrong size, or a key that disagrees with itself, is a KeyError.
Key complete_key(Devices& devices, const Algorithm& algorithm, ByteView seed, ByteView private_key,
                 ByteView public_key = {});

}  // namespace pqsign
