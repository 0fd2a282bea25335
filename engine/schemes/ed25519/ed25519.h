// Ed25519 (RFC 8032), by libcrypto. It signs bundles only, one message at a time, so it has no back end.
#pragma once

#include "engine/core/key.h"

namespace pqsign::ed25519 {

Key key_from_seed(const Algorithm& algorithm, ByteView seed);
Bytes sign(const Key& key, ByteView message);
bool verify(const Key& key, ByteView message, ByteView signature);

}  // namespace pqsign::ed25519
