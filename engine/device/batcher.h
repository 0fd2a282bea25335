// Gathers items, whatever their keys and algorithms, into the flat batches that a back end takes.
#pragma once

#include "engine/core/backend.h"
#include "engine/core/keccak/lane_hasher.h"
#include "engine/core/key.h"
#include "engine/device/groups.h"
#include "engine/device/host_block.h"
#include "engine/device/message.h"

namespace pqsign {

struct SignOptions {
  bool deterministic = false;
  bool self_check = true;
};

// Signs with fresh randomness, which is drawn into `randomness` and wiped afterwards. `verdicts` is scratch space for
// the self-check. A signature that fails it is a DeviceError, and takes the whole batch's signatures with it.
void sign_batch(Backend& backend, const Batch& batch, SignOptions options, ByteSpan randomness, ByteSpan signatures,
                ByteSpan verdicts);

// Batcher::sign() was called again with messages that came hashed with their salts. Two signatures with one salt could
// give the key away, so the caller must hash its messages afresh.
struct SaltsSpent {};

// For one thread. Its buffers are reused, so that nothing is allocated for each item.
class Batcher {
 public:
  // `absorber` hashes the messages that are too long to travel whole.
  explicit Batcher(const keccak::Absorber& absorber) : absorber_(absorber) {}

  void clear();
  size_t size() const { return groups_.items(); }
  std::vector<const Algorithm*> algorithms() const { return groups_.algorithms(); }

  // Everything is copied. `signature` is empty for signing, and passes could_be_signature() for verifying.
  Ticket add(const Key& key, const Message& message, ByteView signature = {});

  // The verification that was added last, under another key of its algorithm. The message is not copied again.
  Ticket add_again(const Key& key);

  // After a DeviceError, either may be called again with another back end; but see SaltsSpent.
  void sign(Backend& backend, SignOptions options);
  void verify(Backend& backend);

  ByteView signature(Ticket ticket) const;
  bool valid(Ticket ticket) const { return groups_.of(ticket).verdicts[ticket.index] == 1; }

 private:
  struct LongMessage {
    uint32_t item;
    size_t offset;
    size_t size;
  };

  // The items of one algorithm.
  struct Group {
    const Algorithm* algorithm = nullptr;
    std::vector<Item> items;
    Bytes messages;
    Bytes public_keys;
    SecretBytes private_keys;
    Bytes given_signatures;
    std::array<uint32_t, 1024> recent_keys{};  // by the first bytes of a public key, the index it last had
    std::vector<LongMessage> long_messages;
    Bytes long_text;
    bool given_salts = false;
    HostBlocks blocks;
    ByteSpan signatures;
    ByteSpan verdicts;
  };

  static uint32_t index_of(Group& group, const Key& key);
  void hash_long_messages(Group& group) const;
  template <class Action>
  void run(Backend& backend, Action action);

  const keccak::Absorber& absorber_;
  Groups<Group> groups_;
  bool salts_spent_ = false;
};

}  // namespace pqsign
