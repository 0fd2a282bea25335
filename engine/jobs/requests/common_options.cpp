#include "engine/jobs/requests/common_options.h"

#include <fmt/format.h>

#include "engine/keys/passphrase.h"
#include "formats/text/time.h"

namespace pqsign {

void Tuning::describe(Options& options) {
  options.group("Tuning");
  options.text({"--device", "LIST", "auto, or of cpu, cpu:PATH, cuda, cuda:N"}, devices.names)
      .suggests({"auto", "cpu", "cuda"});
  options.number("--threads", devices.threads, 1024U, "Threads (default: the usable cores)");
  options.number("--streams", devices.streams, 64U, "Batches in flight on each GPU");
  options.number("--batch-size", devices.batch_size, size_t{1} << 20, "Items in a batch");
  options.flag("--no-self-check", no_self_check, "Do not verify each signature as it is made");
}

void describe_private_keys(Options& options, PrivateKeySources& keys) {
  options.list({"-k,--key", "KEY", "Private key: file, directory, env:NAME or fd:N"}, keys.sources).required();
  describe_passphrase(options, keys.passphrase);
}

Option& describe_signing_keys(Options& options, PrivateKeySources& keys) {
  Option& key = options.list({"-k,--key", "KEY", "File, directory, env:NAME, fd:N or HELPER:KEY"}, keys.sources);
  describe_passphrase(options, keys.passphrase);
  describe_secret(options, {"--pin", "FROM", "The same, for the PIN of a helper's key"}, "a PIN", keys.pin);
  options.number("--key-timeout", keys.timeout_seconds, 604800U, "Seconds to wait for a helper (default: 120)");
  return key;
}

void describe_passphrase(Options& options, OptionalText& source) {
  describe_secret(options, {"--passphrase", "FROM", "env:NAME, file:PATH, fd:N or prompt"}, "a passphrase", source);
}

// It is checked as it is given, before an error about the next word could repeat more of a secret.
Option& describe_secret(Options& options, const OptionText& text, const char* what, OptionalText& source) {
  return options.value(text, [what, &source](const std::string& given) {
    check_secret_source(given, what);
    source = given;
  });
}

Option& describe_stamp_service(Options& options, StampService& service) {
  Option& url = options.value({"--timestamp", "URL", "Have this RFC 3161 authority stamp each signature"},
                              [&service](const std::string& text) { service.endpoint.emplace(text); });
  options.number("--timestamp-timeout", service.timeout_seconds, 3600U, "Seconds to wait for a stamp (default: 30)")
      .needs("--timestamp");
  return url;
}

void describe_force(Options& options, bool& force) {
  options.flag("--force", force, "Let an output replace a file of another kind");
}

Option& describe_algorithm(Options& options, Algorithms algorithms, const Algorithm*& algorithm, std::string text) {
  Words names;
  for (const Algorithm* each : algorithms) names.emplace_back(each->name);
  const auto take = [algorithms, &algorithm](const std::string& name) { algorithm = find_algorithm(algorithms, name); };
  return options.value({"--alg", "ALG", std::move(text)}, take).one_of(names);
}

Option& describe_digest(Options& options, const OptionText& text, const DigestAlgorithm*& digest) {
  return options.value(text, [&digest](const std::string& name) { digest = find_digest(name); });
}

const Algorithm& default_algorithm(Algorithms algorithms) { return *find_algorithm(algorithms, "ml-dsa-65"); }

std::optional<int64_t> source_date_epoch() {
  const char* given = std::getenv("SOURCE_DATE_EPOCH");
  if (given == nullptr || *given == '\0') return std::nullopt;
  int64_t seconds = 0;
  if (Options::parse_number(given, seconds) && seconds >= 0 && seconds < start_of_year_10000) return seconds;
  throw RequestError(fmt::format("SOURCE_DATE_EPOCH is '{}', not a count of seconds since 1970", given));
}

}  // namespace pqsign
