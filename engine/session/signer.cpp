#include "engine/session/signer.h"

#include <fmt/format.h>

namespace pqsign {

Signer::Signer(Session& session)
    : devices_(session.devices()), options_(session.sign_options()), local_(session.borrow_batcher()) {
  for (const PrivateKeys::Held& held : session.keys().held()) held_.emplace_back(devices_, *held.key, *held.helper);
}

void Signer::sign(const Devices::Device& device, size_t expected_items, const std::function<void(Attempt)>& add_items) {
  try {
    attempt(device, expected_items, [&] { add_items(Attempt::First); });
  } catch (const SaltsSpent&) {
    attempt(device, expected_items,
            [&] { add_items(Attempt::Second); });  // the device has failed, so this goes to the CPU
  }
}

// The local keys go first: if their messages must be added again, no helper has signed for nothing.
void Signer::attempt(const Devices::Device& device, size_t expected_items, const std::function<void()>& add_items) {
  local_->clear(*device.backend, expected_items);
  for (HelperBatch& batch : held_) batch.clear();
  add_items();

  devices_.run(device, local_->algorithms(), local_->size(),
               [&](Backend& backend) { local_->sign(backend, options_); });
  for (HelperBatch& batch : held_) batch.sign(device);
}

Ticket Signer::add(const KnownKey& key, const Message& message) {
  for (uint32_t i = 0; i < held_.size(); ++i) {
    if (held_[i].key().id == key.id) return {first_helper_group + i, held_[i].add(message)};
  }
  return local_->add(key.key, message);
}

MessageHash Signer::begin_hash(const KnownKey& key, const SignedText& text, const Framing& framing) const {
  MessageHash hash(key.key, framing, {}, options_);
  try {
    hash.check_size(text.size());
  } catch (const Error& error) {
    throw InputError(fmt::format("cannot sign a text of {} bytes: {}", text.size(), error.what()),
                     "sign fewer files at once");
  }
  return hash;
}

Ticket Signer::add(const KnownKey& key, const SignedText& text, const Framing& framing) {
  MessageHash hash = begin_hash(key, text, framing);
  MessageHasher(devices_.absorber()).hash({&hash, 1}, text.parts());
  return add(key, Message::hashed(hash));
}

ByteView Signer::signature(Ticket ticket) const {
  if (ticket.group < first_helper_group) return local_->signature(ticket);
  return held_[ticket.group - first_helper_group].signature(ticket.index);
}

Bytes Signer::sign_alone(const KnownKey& key, const SignedText& text, const Framing& framing,
                         const MessageHash* finished) {
  Ticket ticket{};
  sign(devices_.choose(), 1, [&](Attempt attempt) {
    const bool is_hashed = finished != nullptr && attempt == Attempt::First;
    ticket = is_hashed ? add(key, Message::hashed(*finished)) : add(key, text, framing);
  });
  const ByteView made = signature(ticket);
  return {made.begin(), made.end()};
}

void check_signers(const Mode& mode, const PrivateKeys& keys) {
  for (const PrivateKeys::Held& held : keys.held()) {
    if (mode.prehash != nullptr) require_mu(*held.key, "a pre-hash");
    if (mode.external_mu) require_mu(*held.key, "an external mu");
  }
}

}  // namespace pqsign
