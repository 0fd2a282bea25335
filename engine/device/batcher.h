// Gathers items, whatever their keys and algorithms, into the flat batches that a back end takes.
#pragma once

#include "engine/core/scheme/backend.h"
#include "engine/core/scheme/message.h"
#include "engine/device/groups.h"
#include "engine/device/host_array.h"
#include "engine/device/host_block.h"
#include "engine/device/message_hasher.h"

namespace pqsign {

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
  explicit Batcher(const keccak::Absorber& absorber) : hasher_(absorber) {}

  void clear();

  // The same, where the back end that will probably get the next items is known, and about how many they are. They are
  // then gathered in its own memory, which spares a copy.
  void clear(Backend& backend, size_t expected_items);

  size_t size() const { return groups_.items(); }
  std::vector<const Algorithm*> algorithms() const { return groups_.algorithms(); }

  // Everything is copied. `signature` is empty for signing. If the key, the message or the signature does not fit the
  // algorithm, this throws Error and adds nothing.
  Ticket add(const Key& key, const Message& message, ByteView signature = {});

  // The verification that was added last, under another key of its algorithm. The message is not copied again,
  // and must not have come as a MessageHash, which is for one key.
  Ticket add_again(const Key& key);

  // After a DeviceError, either may be called again with another back end; but see SaltsSpent.
  void sign(Backend& backend, SignOptions options);
  void verify(Backend& backend);

  ByteView signature(Ticket ticket) const;
  bool valid(Ticket ticket) const;

 private:
  // Its context and then its bytes lie at `offset` in the group's long_text.
  struct LongMessage {
    uint32_t item;
    size_t offset;
    size_t context_size;
    size_t size;
    size_t signature_size;
  };

  // The items of one algorithm.
  struct Group {
    const Algorithm* algorithm = nullptr;
    bool signing = false;
    std::vector<Item> items;
    HostArray messages;
    HostArray signatures;
    HostArray public_keys;
    SecretBytes private_keys;
    std::array<uint32_t, 1024> recent_keys{};  // by the first bytes of a public key, the index it last had

    std::vector<LongMessage> long_messages;
    Bytes long_text;
    std::vector<Key> long_keys;  // by index, those that a long message uses; the others have no algorithm

    // About the messages that came as a MessageHash.
    bool last_was_for_its_key = false;
    bool single_use = false;
    bool hashed_hedged = false;
    bool hashed_deterministic = false;
    std::shared_ptr<const Bytes> last_copy;
    Item last_copy_item{};

    HostBlocks blocks;
    ByteSpan verdicts;  // empty until the group has run
  };

  Group& group_for(Ticket ticket);
  const Group& finished_group(Ticket ticket) const;
  Item place_whole(Group& group, const Message& message, size_t signature_size);
  static Item place_hashed(Group& group, const MessageHash& hash);
  static Item place_long(Group& group, LongMessage message);
  static Item place(Group& group, MessageForm form, ByteView first, ByteView second = {});
  static void finish_adding(Group& group, Item item, const Key& key, ByteView signature);
  static uint32_t index_of(Group& group, const Key& key);
  void hash_long_messages(Group& group, SignOptions options);
  template <class Action>
  void run(Backend& backend, SignOptions options, Action action);

  MessageHasher hasher_;
  Hasher prehasher_;
  Groups<Group> groups_;
  std::pmr::memory_resource* memory_ = std::pmr::new_delete_resource();
  size_t expected_items_ = 0;
  bool salts_spent_ = false;

  // What hash_long_messages() works with.
  std::vector<MessageHash> hashes_;
  std::vector<ByteView> bodies_;
  std::vector<MessageHasher::Text> texts_;
};

}  // namespace pqsign
