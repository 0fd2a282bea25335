#include "engine/core/base/random.h"

#include <openssl/rand.h>
#include <sys/random.h>

#include "engine/core/base/error.h"
#include "engine/core/base/secret.h"

namespace pqsign {

// libcrypto's generator, which the kernel seeds, is the faster for a batch, but starting it takes a fifth of a small
// job.
void fill_random(ByteSpan out) {
  constexpr size_t never_cut_short = 256;  // see getrandom(2)
  constexpr unsigned strength_bits = 256;
  const bool filled = out.size() <= never_cut_short
                          ? getrandom(out.data(), out.size(), 0) == std::ssize(out)
                          : RAND_priv_bytes_ex(nullptr, out.data(), out.size(), strength_bits) == 1;
  if (filled) return;
  wipe(out);
  throw SystemError("the random number generator failed",
                    "check that getrandom(2) works here, and OpenSSL's configuration");
}

}  // namespace pqsign
