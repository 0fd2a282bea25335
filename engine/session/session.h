// What outlives a job: open devices and their memory, the keys that sign, and the policy that judges.
#pragma once

#include "engine/device/batcher.h"
#include "engine/device/kem_batcher.h"
#include "engine/keys/private_keys.h"
#include "engine/session/pool.h"
#include "engine/trust/policy.h"

namespace pqsign {

struct SigningKeySources {
  PrivateKeySources keys;
  std::optional<std::string> expected;  // a source of public keys, among which each signing key must be
  SignOptions options;
};

// One thread gives it its keys and its policy. Any number may then use it.
class Session {
 public:
  Session(const Environment& environment, const DeviceOptions& devices);

  // It shares the other's devices and memory, and nothing else. That is cheap enough to do for each call of a library.
  Session(const Session& other, const Environment& environment);

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  const Environment& environment() const { return environment_; }

  // The first call opens them. Throws Error.
  Devices& devices();
  bool has_devices() const { return shared_->devices.has_value(); }

  Pool<Batcher>::Loan borrow_batcher() { return shared_->batchers.borrow(devices().absorber()); }
  Pool<KemBatcher>::Loan borrow_kem_batcher() { return shared_->kem_batchers.borrow(); }

  // A job that answers a cancellation with one last signature needs helpers that go on working.
  enum class Helpers { StopWhenCancelled, GoOn };

  // In place of any earlier ones. Throws Error.
  void open_keys(const SigningKeySources& sources, Helpers helpers = Helpers::StopWhenCancelled);
  void use_keys(std::shared_ptr<const PrivateKeys> keys, SignOptions options);
  const PrivateKeys& keys() const { return *keys_; }
  SignOptions sign_options() const { return sign_options_; }

  void use_policy(std::shared_ptr<const Policy> policy) { policy_ = std::move(policy); }
  const Policy& policy() const { return *policy_; }

 private:
  struct Shared {
    DeviceOptions options;
    Devices::Warn warn;
    std::mutex mutex;
    std::optional<Devices> devices;

    // After the devices, whose memory they hold.
    Pool<Batcher> batchers;
    Pool<KemBatcher> kem_batchers;
  };

  const Environment environment_;
  const Cancellation never_{};
  const Environment uncancelled_;
  const std::shared_ptr<Shared> shared_;
  std::shared_ptr<const PrivateKeys> keys_;
  SignOptions sign_options_;
  std::shared_ptr<const Policy> policy_;
};

}  // namespace pqsign
