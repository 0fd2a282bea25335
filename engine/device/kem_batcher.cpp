#include "engine/device/kem_batcher.h"

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/random.h"

namespace pqsign {

void encapsulate_batch(Backend& backend, const KemBatch& batch, ByteSpan randomness, ByteSpan ciphertexts,
                       ByteSpan secrets) {
  const WipedOnExit drawn(randomness);
  fill_random(randomness);
  backend.encapsulate(batch, randomness, ciphertexts, secrets);
}

void KemBatcher::clear() {
  for (Group& group : groups_) {
    group.key_indices.clear();
    group.items.clear();
    group.given_ciphertexts.clear();
    group.until_read.reset();
  }
}

Ticket KemBatcher::add(const Key& key, ByteView ciphertext) {
  check_sizes(key, ciphertext.empty() ? PrivateKey::Optional : PrivateKey::Needed);
  const Algorithm& algorithm = *key.algorithm;
  if (!algorithm.encapsulates()) throw RequestError(std::string(algorithm.name) + " does not encapsulate");
  if (!ciphertext.empty() && ciphertext.size() != algorithm.ciphertext_size) {
    throw InputError("the ciphertext has " + std::to_string(ciphertext.size()) + " bytes, not " +
                     std::to_string(algorithm.ciphertext_size));
  }
  const Ticket ticket = groups_.next(algorithm);
  Group& group = groups_.of(ticket);
  group.items.push_back(group.key_indices.try_emplace(&key, group.key_indices.size()).first->second);
  append(group.given_ciphertexts, ciphertext);
  return ticket;
}

void KemBatcher::encapsulate(Backend& backend) { run(backend, true); }
void KemBatcher::decapsulate(Backend& backend) { run(backend, false); }

// Lays each group out in the back end's own memory.
void KemBatcher::run(Backend& backend, bool encapsulating) {
  for (Group& group : groups_) {
    if (group.items.empty()) continue;
    const Algorithm& algorithm = *group.algorithm;
    const size_t count = group.items.size();
    if (group.given_ciphertexts.size() != (encapsulating ? 0 : count * algorithm.ciphertext_size)) {
      throw RequestError("each item needs a ciphertext to be decapsulated, and none to be encapsulated");
    }
    const size_t key_size = encapsulating ? algorithm.public_key_size : algorithm.private_key_size;
    group.until_read.reset();  // of a try on another back end
    HostBlock& block = group.blocks.in(backend.host_memory());
    const auto [items, keys, randomness, ciphertexts, secrets] = block.divide(
        std::array{count * sizeof(uint32_t), group.key_indices.size() * key_size, count * algorithm.randomness_size,
                   count * algorithm.ciphertext_size, count * algorithm.secret_size});
    const WipedOnExit placed_keys(keys);
    group.until_read.emplace(secrets);
    std::memcpy(items.data(), group.items.data(), items.size());
    for (const auto& [key, index] : group.key_indices) {
      std::ranges::copy(encapsulating ? ByteView(key->public_key) : key->private_key, &keys[index * key_size]);
    }
    const KemBatch batch{algorithm, {reinterpret_cast<const uint32_t*>(items.data()), count}, keys};
    if (encapsulating) {
      encapsulate_batch(backend, batch, randomness, ciphertexts, secrets);
    } else {
      std::ranges::copy(group.given_ciphertexts, ciphertexts.begin());
      backend.decapsulate(batch, ciphertexts, secrets);
    }
    group.ciphertexts = ciphertexts;
    group.secrets = secrets;
  }
}

ByteView KemBatcher::ciphertext(Ticket ticket) const {
  const Group& group = groups_.of(ticket);
  return element(group.ciphertexts, ticket.index, group.algorithm->ciphertext_size);
}

ByteView KemBatcher::secret(Ticket ticket) const {
  const Group& group = groups_.of(ticket);
  return element(group.secrets, ticket.index, group.algorithm->secret_size);
}

}  // namespace pqsign
