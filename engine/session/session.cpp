#include "engine/session/session.h"

#include <fmt/format.h>

namespace pqsign {
namespace {

void check_expected(const Environment& environment, const Keyring& ring, const std::string& source) {
  const GrantedKeys expected =
      load_granted_keys(environment, {source}, KeyUse::Signatures, {ClassicalKeys::Accepted, std::nullopt});
  for (const KnownKey& key : ring.keys()) {
    if (const auto revoked = expected.revoked.find(key.id); revoked != expected.revoked.end()) {
      throw KeyError(fmt::format("the signing key {} is revoked in {}", key.id, revoked->second));
    }
    const KnownKey* found = expected.ring.find(key.id);
    if (found == nullptr) {
      throw KeyError(fmt::format("the signing key {} is not the expected key in {}", key.id, source),
                     "check which secret this job was given");
    }
    concerning(input_name(found->source), [&] { refuse_if_lapsed(*found); });
  }
}

void check_helpers_can(SignOptions options, bool has_helpers) {
  if (!options.deterministic || !has_helpers) return;
  throw RequestError("a deterministic signature cannot be had with a helper's key: the helper chooses the randomness");
}

}  // namespace

Session::Session(const Environment& environment, const DeviceOptions& devices)
    : environment_(environment),
      uncancelled_{environment, environment.listener, never_},
      shared_(std::make_shared<Shared>()) {
  shared_->options = devices;
  shared_->warn = warnings_to(environment.listener);
}

Session::Session(const Session& other, const Environment& environment)
    : environment_(environment), uncancelled_{environment, environment.listener, never_}, shared_(other.shared_) {}

Devices& Session::devices() {
  const std::lock_guard lock(shared_->mutex);
  if (!shared_->devices) shared_->devices.emplace(shared_->options, shared_->warn);
  return *shared_->devices;
}

void Session::open_keys(const SigningKeySources& sources, Helpers helpers) {
  const auto is_held = [](const std::string& source) { return helper_scheme(source).has_value(); };
  check_helpers_can(sources.options, std::ranges::any_of(sources.keys.sources, is_held));

  auto keys = std::make_shared<const PrivateKeys>(helpers == Helpers::GoOn ? uncancelled_ : environment_, devices(),
                                                  sources.keys, PrivateKeys::Purpose::Signing);
  if (sources.expected) check_expected(environment_, keys->ring(), *sources.expected);
  use_keys(std::move(keys), sources.options);
}

void Session::use_keys(std::shared_ptr<const PrivateKeys> keys, SignOptions options) {
  check_helpers_can(options, !keys->held().empty());
  for (const Algorithm* algorithm : keys->ring().algorithms()) {
    if (options.deterministic) require_mode(*algorithm, algorithm->modes.deterministic, "a deterministic signature");
  }
  keys_ = std::move(keys);
  sign_options_ = options;
}

}  // namespace pqsign
