#include "engine/jobs/bundles/dsse_signing.h"

#include <fmt/core.h>

#include "engine/keys/signer_search.h"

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

void sign_envelope(DsseEnvelope& envelope, const SigningKeys& keys, const Framing& framing) {
  const Keyring& ring = keys.ring();
  std::erase_if(envelope.signatures,
                [&](const DsseEnvelope::Signature& older) { return ring.find(older.key_id) != nullptr; });
  if (envelope.signatures.size() + ring.keys().size() > most_bundle_signatures) {
    throw RequestError(fmt::format("a bundle holds at most {} signatures", most_bundle_signatures));
  }
  const std::string header = envelope.signed_header();
  const std::array<ByteView, 2> parts = {as_bytes(header), envelope.payload};
  for (const KnownKey& key : ring.keys()) envelope.signatures.push_back({key.id, keys.sign_text(key, framing, parts)});
}

Signers signers_of(const DsseEnvelope& envelope, Devices& devices, const Policy& policy, const Framing& framing) {
  std::vector<Claim> claims;
  claims.reserve(envelope.signatures.size());
  for (const DsseEnvelope::Signature& each : envelope.signatures) claims.push_back({each.bytes, each.key_id});
  const std::string header = envelope.signed_header();
  const std::array<ByteView, 2> parts = {as_bytes(header), envelope.payload};
  return find_signers(devices, policy, {framing, parts, claims});
}

}  // namespace pqsign
