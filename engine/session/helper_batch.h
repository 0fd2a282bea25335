// The items of one batch that go to one key helper.
#pragma once

#include "engine/device/batcher.h"
#include "engine/device/devices.h"
#include "engine/keys/helpers/key_helper.h"

namespace pqsign {

// It verifies every signature that the helper gives. Its calls are those of Signer.
class HelperBatch {
 public:
  HelperBatch(Devices& devices, const KnownKey& key, KeyHelper& helper)
      : devices_(devices), key_(key), helper_(helper), hasher_(devices.absorber()), checker_(devices.absorber()) {}

  const KnownKey& key() const { return key_; }

  void clear();
  uint32_t add(const Message& message);
  void sign(const Devices::Device& device);
  ByteView signature(uint32_t index) const;

 private:
  // What a request points into, and where its signature is verified.
  struct Item {
    std::shared_ptr<const Bytes> bytes;
    std::optional<Ticket> check;
  };

  void add(const MessageHash& hash);
  void add_mu(ByteView mu);

  Devices& devices_;
  const KnownKey& key_;
  KeyHelper& helper_;
  MessageHasher hasher_;
  Batcher checker_;
  std::vector<KeyHelper::Exchange> exchanges_;
  std::vector<Item> items_;  // one for each exchange
  std::optional<Error> breakdown_;
};

// Throws RequestError unless the key's helper takes mu, which is the only way to send it `mode`.
void require_mu(const KnownKey& key, std::string_view mode);

}  // namespace pqsign
