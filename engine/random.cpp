#include "engine/random.h"

#include <openssl/rand.h>

#include "engine/error.h"
#include "engine/secret.h"

namespace pqsign {

void fill_random(ByteSpan out) {
  constexpr unsigned strength_bits = 256;
  if (RAND_priv_bytes_ex(nullptr, out.data(), out.size(), strength_bits) != 1) {
    wipe(out);
    throw Error("the random number generator failed",
                "check that getrandom(2) works here, and OpenSSL's configuration");
  }
}

}  // namespace pqsign
