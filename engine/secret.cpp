#include "engine/secret.h"

#include <openssl/crypto.h>

#include <array>

namespace pqsign {

__attribute__((noinline)) StackWiper::~StackWiper() {
  std::array<uint8_t, size_t{256} * 1024> below;  // more than the deepest back end uses
  wipe(below);
}

bool equal_secrets(ByteView a, ByteView b) {
  return a.size() == b.size() && declassified(CRYPTO_memcmp(a.data(), b.data(), a.size())) == 0;
}

}  // namespace pqsign
