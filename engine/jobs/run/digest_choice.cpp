#include "engine/jobs/run/digest_choice.h"

#include <fmt/format.h>

namespace pqsign {

const DigestAlgorithm& choose_digest(const DigestAlgorithm* asked, const Keyring& keys, Listener& listener) {
  const int strength = std::ranges::max(keys.algorithms(), {}, &Algorithm::strength)->strength;
  const DigestAlgorithm& sha256 = *find_digest("sha256");
  if (asked == nullptr) return strength <= sha256.strength() ? sha256 : *find_digest("sha512");

  if (asked->strength() < strength) {
    listener.warning(fmt::format("the digest {} is weaker than the signing key", asked->name), {});
  }
  return *asked;
}

}  // namespace pqsign
