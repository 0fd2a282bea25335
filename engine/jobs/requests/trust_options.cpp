#include "engine/jobs/requests/trust_options.h"

#include <fmt/format.h>

#include <ctime>

#include "formats/text/time.h"

namespace pqsign {

void describe_trust(Options& options, Trust& trust) {
  Requirements& requirements = trust.requirements;
  options.group("Trust");
  options.list({"-p,--public-key", "KEY", "Trusted key: file, directory, env:NAME or fd:N"}, trust.keys);
  options.list({"--revoked", "KEYS", "These keys or key ids count for nothing"}, trust.revoked);
  options.number("--threshold", requirements.threshold, 65535U, "How many trusted keys must have signed");
  options.list({"--require-key", "KEY", "This trusted key must have signed"}, requirements.keys);
  options
      .value({"--require", "KEY=VALUE", "This pair must have been signed"},
             [&requirements](const std::string& pair) { requirements.values.insert(split_pair(pair)); })
      .repeatable();
  options.value(
      {"--at", "WHEN", "Judge every date at this time, and not now"},
      [&requirements](const std::string& text) { requirements.time = When::parse(text).from(std::time(nullptr)); });
}

void check_attainable(const Options& options, const Requirements& requirements, const Envelope& envelope) {
  if (requirements.threshold > envelope.most_signers) {
    throw RequestError(fmt::format("{} has at most {}, so it cannot meet a threshold of {}", envelope.noun,
                                   counted(envelope.most_signers, "signer"), requirements.threshold),
                       "several keys can sign a {--bundle}");
  }
  if (!requirements.keys.empty() && envelope.most_signers == 1) {
    options.refuse(fmt::format("{} has one signer, so it needs no {{--require-key}}", envelope.noun),
                   "give that key alone with {-p}");
  }
  if (!requirements.values.empty() && !envelope.holds_values) {
    options.refuse(fmt::format("{} holds no pairs for {{--require}}", envelope.noun),
                   "a {--bundle} or a {--seal} holds those of {--meta}");
  }
}

}  // namespace pqsign
