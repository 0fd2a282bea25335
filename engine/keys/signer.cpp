#include "engine/keys/signer.h"

#include <fmt/core.h>

#include "engine/keys/helpers/helper_signer.h"

namespace pqsign {
namespace {

// For keys in this process's memory.
class LocalSigner final : public Signer {
 public:
  LocalSigner(Devices& devices, SignOptions options)
      : devices_(devices), options_(options), batcher_(devices.absorber()) {}

  void begin(const Devices::Device& device, size_t expected_items) override {
    device_ = &device;
    batcher_.clear(*device.backend, expected_items);
  }

  Ticket add(const KnownKey& key, const Message& message) override { return batcher_.add(key.key, message); }

  void sign() override {
    devices_.run(*device_, batcher_.algorithms(), batcher_.size(),
                 [&](Backend& backend) { batcher_.sign(backend, options_); });
  }

  ByteView signature(Ticket ticket) const override { return batcher_.signature(ticket); }

 private:
  Devices& devices_;
  const SignOptions options_;
  Batcher batcher_;
  const Devices::Device* device_ = nullptr;
};

void check_expected(const Environment& environment, const Keyring& ring, const std::string& source) {
  const Keyring expected = load_public_keys(environment, {source}, KeyUse::Signatures);
  for (const KnownKey& key : ring.keys()) {
    if (expected.find(key.id) != nullptr) continue;
    throw KeyError(fmt::format("the signing key {} is not the expected key in {}", key.id, source),
                   "check which secret this job was given");
  }
}

// Before any helper is started.
const PrivateKeySources& checked_for_determinism(const SigningKeySources& sources) {
  const auto is_held = [](const std::string& source) { return helper_scheme(source).has_value(); };
  if (!sources.options.deterministic || std::ranges::none_of(sources.keys.sources, is_held)) return sources.keys;
  throw RequestError("a deterministic signature cannot be had with a helper's key: the helper chooses the randomness");
}

}  // namespace

SigningKeys::SigningKeys(const Environment& environment, Devices& devices, const SigningKeySources& sources)
    : devices_(devices),
      keys_(environment, devices, checked_for_determinism(sources), PrivateKeys::Purpose::Signing),
      options_(sources.options) {
  if (sources.expected) check_expected(environment, ring(), *sources.expected);
  if (!options_.deterministic) return;
  for (const Algorithm* algorithm : ring().algorithms()) {
    require_mode(*algorithm, algorithm->modes.deterministic, "a deterministic signature");
  }
}

void SigningKeys::require_mu(std::string_view mode) const {
  for (const PrivateKeys::Held& held : keys_.held()) pqsign::require_mu(*held.key, mode);
}

std::unique_ptr<Signer> SigningKeys::signer() const {
  std::unique_ptr<Signer> local = std::make_unique<LocalSigner>(devices_, options_);
  return keys_.held().empty() ? std::move(local) : helper_signer(devices_, keys_, std::move(local));
}

Bytes SigningKeys::sign_text(const KnownKey& key, const Framing& framing, std::span<const ByteView> parts) const {
  MessageHash hash(key.key, framing, {}, options_);
  uint64_t size = 0;
  for (const ByteView part : parts) size += part.size();
  try {
    hash.check_size(size);
  } catch (const Error& error) {
    throw InputError(fmt::format("cannot sign a text of {} bytes: {}", size, error.what()), "sign fewer files at once");
  }
  MessageHasher(devices_.absorber()).hash({&hash, 1}, parts);
  const std::unique_ptr<Signer> batch = signer();
  batch->begin(devices_.choose(), 1);
  const Ticket ticket = batch->add(key, Message::hashed(hash));
  try {
    batch->sign();
  } catch (const SaltsSpent&) {
    return sign_text(key, framing, parts);  // the device that failed is not chosen again
  }
  const ByteView signature = batch->signature(ticket);
  return {signature.begin(), signature.end()};
}

}  // namespace pqsign
