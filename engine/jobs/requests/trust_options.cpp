#include "engine/jobs/requests/trust_options.h"

#include <fmt/format.h>

#include <ctime>

#include "formats/certificates/identity.h"
#include "formats/text/time.h"

namespace pqsign {

namespace {

Option& describe_revoked(Options& options, Trust& trust) {
  return options.list({"--revoked", "KEYS", "These keys or key ids count for nothing"}, trust.revoked);
}

Option& describe_trust_file(Options& options, Trust& trust) {
  return options.text({"--trust", "FILE", "A trust file, in place of -p"}, trust.file).excludes({"--public-key"});
}

Option& describe_time(Options& options, Requirements& requirements) {
  return options.value(
      {"--at", "WHEN", "Judge every date at this time, and not now"},
      [&requirements](const std::string& text) { requirements.time = When::parse(text).from(std::time(nullptr)); });
}

Option& describe_required_values(Options& options, Requirements& requirements) {
  const auto take = [&requirements](const std::string& pair) { requirements.values.insert(split_pair(pair)); };
  return options.value({"--require", "KEY=VALUE", "This pair must have been signed"}, take).repeatable();
}

void describe_allowed_signers(Options& options, Trust& trust) {
  options.text({"--allowed-signers", "FILE", "OpenSSH's list of signers, in place of -p"}, trust.allowed_signers)
      .needs("--principal")
      .excludes({"--public-key", "--trust", "--timestamps"});
  const auto take = [&trust](const std::string& name) {
    check_principal(name);
    trust.principal = name;
  };
  options.value({"--principal", "NAME", "Who, of that list, must have signed"}, take).needs("--allowed-signers");
}

Option& describe_chains(Options& options, ChainTrust& trust) {
  Option& authorities = options.list({"--ca", "CERT", "Trust what this authority has certified"}, trust.authorities);
  options.list({"--intermediates", "CERT", "Certificates that may complete a chain"}, trust.intermediates)
      .needs("--ca");
  options.list({"--crl", "CRL", "Revocation lists; each issuer then needs one"}, trust.revocation_lists).needs("--ca");
  return authorities;
}

}  // namespace

void describe_certified_signers(Options& options, Trust& trust) {
  options.group("Trust in certificates, for cms");
  describe_chains(options, trust.chains)
      .needs("--signer")
      .excludes(
          {"--public-key", "--trust", "--allowed-signers", "--keys-from-records", "--threshold", "--require-key"});
  const auto take = [&trust](const std::string& subject) {
    pki::Identity identity;
    identity.parse_subject(subject);
    trust.chains.subjects.push_back(pki::subject_text(identity.subject()));
  };
  options.value({"--signer", "SUBJECT", "The whole subject of a trusted signer"}, take).repeatable().needs("--ca");
  trust.chains.purpose = pki::Purpose::CodeSigning;
}

void describe_certificate_trust(Options& options, Trust& trust) {
  options.group("Trust");
  describe_chains(options, trust.chains).required();
  const auto take = [&trust](const std::string& name) { trust.chains.purpose = pki::purpose_called(name); };
  options.value({"--purpose", "USE", "client, server, code-signing or ca"}, take)
      .one_of({pki::purpose_names.begin(), pki::purpose_names.end()});
  describe_time(options, trust.requirements);
}

void describe_earlier_signers(Options& options, Trust& trust, const Words& uses) {
  options.group("Checking what others have signed");
  options.list({"-p,--public-key", "KEY", "Trust this key, besides the signing keys"}, trust.keys).needs_one_of(uses);
  describe_trust_file(options, trust).needs_one_of(uses);
  describe_revoked(options, trust).needs_one_of(uses);
  describe_required_values(options, trust.requirements).needs_one_of(uses);
  describe_time(options, trust.requirements).needs("--resign");
  trust.requirements.quorum = Requirements::Quorum::Waived;
}

void describe_trust(Options& options, Trust& trust) {
  Requirements& requirements = trust.requirements;
  options.group("Trust");
  options.list({"-p,--public-key", "KEY", "Trusted key: file, directory, env:NAME or fd:N"}, trust.keys);
  describe_trust_file(options, trust);
  describe_allowed_signers(options, trust);
  describe_revoked(options, trust);
  options.list({"--timestamps", "CERT", "Trust the time stamps of this authority"}, trust.authorities)
      .excludes({"--trust"});
  options.number("--threshold", requirements.threshold, highest_threshold, "How many trusted keys must have signed");
  options.list({"--require-key", "KEY", "This trusted key must have signed"}, requirements.keys);
  describe_required_values(options, requirements);
  describe_time(options, requirements);
}

void check_attainable(const Options& options, const Requirements& requirements, const Envelope& envelope) {
  const auto is_namespace = [](const FormatOption& option) { return std::string_view(option.name) == "--namespace"; };
  if (options.given("--allowed-signers") && std::ranges::none_of(envelope.options, is_namespace)) {
    options.refuse(fmt::format("{} has no namespace, so {{--allowed-signers}} cannot judge it", envelope.noun),
                   "that file is for {--format} ssh");
  }
  if (requirements.threshold > envelope.most_signers) {
    throw RequestError(fmt::format("{} has at most {}, so it cannot meet a threshold of {}", envelope.noun,
                                   counted(envelope.most_signers, "signer"), requirements.threshold),
                       "several keys can sign a {--bundle}");
  }
  if (!requirements.keys.empty() && envelope.most_signers == 1) {
    options.refuse(fmt::format("{} has one signer, so it needs no {{--require-key}}", envelope.noun),
                   "give that key alone with {-p}, in place of other keys or a trust file");
  }
  if (!requirements.values.empty() && !envelope.holds_values) {
    options.refuse(fmt::format("{} holds no pairs for {{--require}}", envelope.noun),
                   "a {--bundle} or a {--seal} holds those of {--meta}");
  }
}

}  // namespace pqsign
