#include "engine/keys/private_keys.h"

#include <fmt/core.h>

#include "engine/keys/helpers/key_helper.h"
#include "engine/keys/passphrase.h"
#include "formats/keys/keys.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// A whole message is held in memory, several times over.
constexpr uint64_t usual_message_limit = uint64_t{64} << 20;
constexpr uint64_t highest_message_limit = uint64_t{1} << 30;

std::string program_for(const std::string& source) {
  refuse_pin_in(source);
  if (!is_utf8(source)) throw RequestError("the name of a helper's key must be UTF-8");
  const std::string name = fmt::format("pqsign-key-{}", helper_scheme(source).value());
  if (OptionalPath program = find_program(name)) return std::move(*program);
  throw KeyError(fmt::format("the key {} is no file, and there is no helper {}", source, name),
                 "put the helper beside pqsign or in PATH; pqsign-keys(7) lists those that come with it");
}

std::vector<std::string> variables_with_secrets(const PrivateKeySources& keys) {
  Sources sources = keys.sources;
  sources.insert(sources.end(), {keys.passphrase.value_or(""), keys.pin.value_or("")});
  std::vector<std::string> variables;
  for (const std::string& source : sources) {
    if (auto name = after("env:", source)) variables.push_back(std::move(*name));
  }
  return variables;
}

Key introduced_key(Algorithms algorithms, const helper::Introduction& introduction) {
  const PublicKeyView view = decode_public_key(algorithms, introduction.public_key);
  const Algorithm& algorithm = *view.algorithm;
  if (!algorithm.signs()) throw KeyError(fmt::format("its key is {}, which does not sign", algorithm.name));
  check_public_key(algorithm, view.key);
  Key key = make_key(algorithm, view.key);
  if (introduction.accepts_mu && algorithm.modes.external_mu.offered) return key;
  if (!introduction.accepts_message) {
    throw KeyError(fmt::format("it accepts nothing that an {} key can sign", algorithm.name));
  }
  key.whole_message_limit =
      std::min(introduction.max_message_bytes.value_or(usual_message_limit), highest_message_limit);
  return key;
}

void refuse_if_replaced(const Listener& listener, const std::string& source, const Keyring& keys) {
  const KeyOrigins origins = listener.key_origins();
  const auto known = origins.ids_at_helpers.find(source);
  if (known == origins.ids_at_helpers.end() || keys.find(known->second) != nullptr) return;
  throw KeyError(fmt::format("{} is no longer the key {}", source, known->second),
                 "open the key again, if it was replaced");
}

}  // namespace

PrivateKeys::PrivateKeys(const Environment& environment, Devices& devices, const PrivateKeySources& keys,
                         Purpose purpose) {
  PrivateKeySources local{.passphrase = keys.passphrase};
  std::vector<KeyHelper::Launch> launches;
  for (const std::string& source : keys.sources) {
    if (!helper_scheme(source)) {
      local.sources.push_back(source);
    } else if (std::ranges::none_of(launches, [&](const auto& other) { return other.greeting.key == source; })) {
      launches.push_back({.program = program_for(source),
                          .withheld = variables_with_secrets(keys),
                          .greeting = {.key = source, .public_key_only = purpose == Purpose::PublicHalves},
                          .timeout = std::chrono::seconds(keys.timeout_seconds)});
    }
  }
  // A token counts another's PIN as a wrong one.
  if (keys.pin && launches.size() > 1)
    throw RequestError("one PIN cannot serve several helpers' keys",
                       "sign with one of them, and then with the next, with its own {--pin} and {--add}");

  if (!local.sources.empty() || launches.empty()) {
    ring_ =
        load_private_keys(environment, devices, local, purpose == Purpose::Signing ? KeyUse::Signatures : KeyUse::Any);
  }
  for (KeyHelper::Launch& launch : launches) {
    const std::string source = launch.greeting.key;
    if (keys.pin) launch.greeting.pin = read_pin(*keys.pin, source, environment.listener);
    const auto helper = std::make_shared<KeyHelper>(environment, std::move(launch));
    const KnownKey* key = ring_.add(
        concerning(helper->name(), [&] { return introduced_key(environment.algorithms, helper->introduction()); }),
        source);
    refuse_if_replaced(environment.listener, source, ring_);
    if (key == nullptr) continue;
    environment.listener.detail(fmt::format("{}: {} key {}", source, key->algorithm().name, key->id));
    held_.push_back({key, helper});
  }
}

void PrivateKeys::finish() const {
  for (const Held& each : held_) each.helper->finish();
}

}  // namespace pqsign
