#include "engine/keys/helpers/helper_signer.h"

#include <fmt/core.h>

#include "engine/core/scheme/signature.h"
#include "engine/keys/helpers/key_helper.h"

namespace pqsign {
namespace {

// The items of one batch that go to one helper.
class HelperBatch {
 public:
  HelperBatch(Devices& devices, const KnownKey& key, KeyHelper& helper)
      : devices_(devices), key_(key), helper_(helper), hasher_(devices.absorber()), checker_(devices.absorber()) {}

  const KnownKey& key() const { return key_; }

  void clear() {
    exchanges_.clear();
    items_.clear();
  }

  uint32_t add(const Message& message) {
    if (message.kind == Message::Kind::Hashed) {
      add(*message.hash);
    } else if (message.kind == Message::Kind::ExternalMu) {
      require_mu(key_, "an external mu");
      check_mu(key_.algorithm(), message.bytes);
      add_mu(message.bytes);
    } else {
      if (message.framing.prehash != nullptr) require_mu(key_, "a pre-hash");
      MessageHash hash(key_.key, message.framing);
      hash.check_size(message.bytes.size());
      hasher_.hash({&hash, 1}, {&message.bytes, 1});
      add(hash);
    }
    return static_cast<uint32_t>(items_.size() - 1);
  }

  void sign(const Devices::Device& device) {
    if (items_.empty()) return;
    breakdown_ = helper_.exchange(exchanges_);
    checker_.clear(*device.backend, items_.size());
    for (size_t i = 0; i < items_.size(); ++i) {
      const auto& [request, answer] = exchanges_[i];
      if (!answer || !could_be_signature(key_.algorithm(), answer->signature)) continue;
      const Message message =
          request.is_mu ? Message::external_mu(request.bytes) : Message::whole(request.bytes, {request.context});
      items_[i].check = checker_.add(key_.key, message, answer->signature);
    }
    devices_.run(device, checker_.algorithms(), checker_.size(), [&](Backend& backend) { checker_.verify(backend); });
  }

  ByteView signature(uint32_t index) const {
    const std::optional<helper::Answer>& answer = exchanges_[index].answer;
    if (!answer) throw FatalError(*breakdown_);
    if (answer->error) throw KeyError(fmt::format("{} did not sign it: {}", helper_.name(), *answer->error));
    if (const std::optional<Ticket>& check = items_[index].check; check && checker_.valid(*check)) {
      return answer->signature;
    }
    const KeyError fault(
        fmt::format("{} gave a signature that does not verify under its key {}", helper_.name(), key_.id),
        "it may be signing with another key, or mixing up its answers");
    helper_.abandon(fault);
    throw FatalError(fault);
  }

 private:
  // What a request points into, and where its signature is verified.
  struct Item {
    std::shared_ptr<const Bytes> bytes;
    std::optional<Ticket> check;
  };

  void add(const MessageHash& hash) {
    check_hash(key_.key, hash);
    if (!key_.key.whole_message_limit) return add_mu(hash.mu());
    const Message message = hash.unframed();
    items_.push_back({hash.copy()});
    exchanges_.push_back({{.bytes = message.bytes, .context = message.framing.context}});
  }

  void add_mu(ByteView mu) {
    items_.push_back({std::make_shared<Bytes>(mu.begin(), mu.end())});
    exchanges_.push_back({{.is_mu = true, .bytes = *items_.back().bytes}});
  }

  Devices& devices_;
  const KnownKey& key_;
  KeyHelper& helper_;
  MessageHasher hasher_;
  Batcher checker_;
  std::vector<KeyHelper::Exchange> exchanges_;
  std::vector<Item> items_;  // one for each exchange
  std::optional<Error> breakdown_;
};

class HelperSigner final : public Signer {
 public:
  HelperSigner(Devices& devices, const PrivateKeys& keys, std::unique_ptr<Signer> local) : local_(std::move(local)) {
    for (const PrivateKeys::Held& held : keys.held()) batches_.emplace_back(devices, *held.key, *held.helper);
  }

  void begin(const Devices::Device& device, size_t expected_items) override {
    device_ = &device;
    local_->begin(device, expected_items);
    for (HelperBatch& batch : batches_) batch.clear();
  }

  Ticket add(const KnownKey& key, const Message& message) override {
    for (uint32_t i = 0; i < batches_.size(); ++i) {
      if (batches_[i].key().id == key.id) return {first_group + i, batches_[i].add(message)};
    }
    return local_->add(key, message);
  }

  // The local keys go first: if their messages must be added again, no helper has signed for nothing.
  void sign() override {
    local_->sign();
    for (HelperBatch& batch : batches_) batch.sign(*device_);
  }

  ByteView signature(Ticket ticket) const override {
    if (ticket.group < first_group) return local_->signature(ticket);
    return batches_[ticket.group - first_group].signature(ticket.index);
  }

 private:
  static constexpr uint32_t first_group = uint32_t{1} << 31;  // the local signer has one group for each algorithm

  std::unique_ptr<Signer> local_;
  std::deque<HelperBatch> batches_;
  const Devices::Device* device_ = nullptr;
};

}  // namespace

std::unique_ptr<Signer> helper_signer(Devices& devices, const PrivateKeys& keys, std::unique_ptr<Signer> local) {
  return std::make_unique<HelperSigner>(devices, keys, std::move(local));
}

void require_mu(const KnownKey& key, std::string_view mode) {
  if (!key.key.whole_message_limit) return;
  throw RequestError(fmt::format("{} cannot be had with {}: its helper takes only whole messages", mode, key.source));
}

}  // namespace pqsign
