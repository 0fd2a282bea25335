// Gathers encapsulations or decapsulations, with keys of any parameter sets, into batches.
#pragma once

#include <optional>
#include <unordered_map>

#include "engine/core/scheme/backend.h"
#include "engine/core/scheme/key.h"
#include "engine/device/groups.h"
#include "engine/device/host_block.h"

namespace pqsign {

// Draws the randomness into the given array, and wipes it afterwards.
void encapsulate_batch(Backend& backend, const KemBatch& batch, ByteSpan randomness, ByteSpan ciphertexts,
                       ByteSpan secrets);

// One thread's. After clear(), add the items, run them one way, and read the results.
class KemBatcher {
 public:
  void clear();

  // The key must have passed check_public_key(), and must stay where it is until clear(). A wrong size is an Error.
  Ticket add(const Key& key, ByteView ciphertext = {});

  size_t size() const { return groups_.items(); }
  std::vector<const Algorithm*> algorithms() const { return groups_.algorithms(); }

  void encapsulate(Backend& backend);
  void decapsulate(Backend& backend);

  ByteView ciphertext(Ticket ticket) const;
  ByteView secret(Ticket ticket) const;

 private:
  struct Group {
    const Algorithm* algorithm = nullptr;
    std::unordered_map<const Key*, uint32_t> key_indices;
    std::vector<uint32_t> items;
    Bytes given_ciphertexts;
    HostBlocks blocks;
    ByteSpan ciphertexts;
    ByteSpan secrets;
    std::optional<WipedOnExit> until_read;  // the secrets; after the blocks, so that they go first
  };

  void run(Backend& backend, bool encapsulating);

  Groups<Group> groups_;
};

}  // namespace pqsign
