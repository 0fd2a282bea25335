// The seam that decides where a private key is: a batch of prepared messages goes in, and signatures come out.
#pragma once

#include "engine/device/batcher.h"
#include "engine/keys/private_keys.h"

namespace pqsign {

// For one thread. Begin a batch, add its items, sign, and read the signatures.
class Signer {
 public:
  virtual ~Signer() = default;

  // About so many items will follow, and work that needs a device goes to this one.
  virtual void begin(const Devices::Device& device, size_t expected_items) = 0;

  // The message is copied. Throws Error, and adds nothing, if this key cannot sign it.
  virtual Ticket add(const KnownKey& key, const Message& message) = 0;

  // Throws Error if the job cannot go on, and SaltsSpent if the messages must be hashed afresh and added again.
  virtual void sign() = 0;

  // It lasts until the next begin(). Throws Error if this item alone has failed, and FatalError if its key
  // can sign no more.
  virtual ByteView signature(Ticket ticket) const = 0;
};

struct SigningKeySources {
  PrivateKeySources keys;
  std::optional<std::string> expected;  // a source of public keys, among which each signing key must be
  SignOptions options;
};

// The keys that sign in one job, wherever they are held.
class SigningKeys {
 public:
  SigningKeys(const Environment& environment, Devices& devices, const SigningKeySources& sources);

  const Keyring& ring() const { return keys_.ring(); }
  SignOptions options() const { return options_; }

  // Throws RequestError if a key's helper takes only whole messages, and so cannot sign in `mode`.
  void require_mu(std::string_view mode) const;

  std::unique_ptr<Signer> signer() const;

  // One signature on `parts`, one after another, such as a bundle's header and payload.
  Bytes sign_text(const KnownKey& key, const Framing& framing, std::span<const ByteView> parts) const;

  // After the last signature, and before the output is committed. Throws Error if a helper has misbehaved.
  void finish() const { keys_.finish(); }

 private:
  Devices& devices_;
  PrivateKeys keys_;
  SignOptions options_;
};

}  // namespace pqsign
