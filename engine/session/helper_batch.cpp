#include "engine/session/helper_batch.h"

#include <fmt/format.h>

#include "engine/core/scheme/signature.h"

namespace pqsign {

void HelperBatch::clear() {
  exchanges_.clear();
  items_.clear();
}

uint32_t HelperBatch::add(const Message& message) {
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

void HelperBatch::sign(const Devices::Device& device) {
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

ByteView HelperBatch::signature(uint32_t index) const {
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

void HelperBatch::add(const MessageHash& hash) {
  check_hash(key_.key, hash);
  if (!key_.key.whole_message_limit) return add_mu(hash.mu());
  const Message message = hash.unframed();
  items_.push_back({hash.copy()});
  exchanges_.push_back({{.bytes = message.bytes, .context = message.framing.context}});
}

void HelperBatch::add_mu(ByteView mu) {
  items_.push_back({std::make_shared<Bytes>(mu.begin(), mu.end())});
  exchanges_.push_back({{.is_mu = true, .bytes = *items_.back().bytes}});
}

void require_mu(const KnownKey& key, std::string_view mode) {
  if (!key.key.whole_message_limit) return;
  throw RequestError(fmt::format("{} cannot be had with {}: its helper takes only whole messages", mode, key.source));
}

}  // namespace pqsign
