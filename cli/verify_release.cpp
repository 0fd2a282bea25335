#include <fmt/core.h>

#include <algorithm>

#include "cli/jobs.h"
#include "cli/release.h"
#include "cli/signature_store.h"
#include "cli/signers.h"
#include "formats/envelopes/bundle.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Empty, after reporting it, if the file does not exist.
std::optional<SecretBytes> read_signed_text(Job& job, const std::string& path, size_t limit) {
  if (path == "-" || status_of(path) || errno != ENOENT) return File::open_input(path).read_all(limit);
  job.fail_now({path}, {Status::Missing, "the file is missing"});
  return std::nullopt;
}

bool names_files(const JobOptions& options) { return !options.files.empty() || options.batch; }

// Why these signers are not enough, if they are not.
std::vector<std::string> shortfalls(const std::vector<const KnownKey*>& signers, const Keyring& trusted,
                                    const Keyring& required, unsigned threshold) {
  if (signers.empty()) return {"no trusted key has a valid signature on it"};
  std::vector<std::string> reasons;
  if (signers.size() < threshold) {
    reasons.push_back(
        fmt::format("{} signed it, and the threshold is {}", counted(signers.size(), "trusted key"), threshold));
  }
  const auto post_quantum = [](const KnownKey& key) { return key.algorithm().post_quantum; };
  if (std::ranges::any_of(trusted.keys(), post_quantum) &&
      std::ranges::none_of(signers, [&](const KnownKey* key) { return post_quantum(*key); })) {
    reasons.emplace_back("no trusted post-quantum key has signed it");
  }
  for (const KnownKey& key : required.keys()) {
    if (std::ranges::count(signers, trusted.find(key.id)) > 0) continue;
    reasons.push_back(fmt::format("the required key {} {}", key.id,
                                  trusted.find(key.id) != nullptr ? "has not signed it" : "is not among the -p keys"));
  }
  return reasons;
}

}  // namespace

void verify_bundle(Job& job, const FileList& list, const Keyring& keys, const Mode& mode) {
  const JobOptions& options = job.options();
  const std::string source = input_name(*options.bundle);
  const auto requirements = parse_pairs(options.meta, "--require");
  const Keyring required = Keyring::of_public_keys(options.required_keys);
  std::optional<SecretBytes> text = read_signed_text(job, *options.bundle, largest_bundle);
  if (!text) return;
  DsseEnvelope envelope = concerning(source, [&] { return parse_envelope(std::move(*text)); });

  std::vector<Claim> claims;
  for (const DsseEnvelope::Signature& signature : envelope.signatures)
    claims.push_back({signature.bytes, signature.key_id});
  const auto signers = find_signers(job, mode, keys, as_bytes(envelope.signed_header()), envelope.payload, claims);
  for (const std::string& reason : shortfalls(signers, keys, required, options.threshold)) {
    job.fail_now({source},
                 {Status::Invalid, reason, "'pqsign inspect' shows which keys a bundle claims to be signed by"});
  }
  if (job.failures() > 0) return;

  Statement statement = concerning(source, [&] { return parse_statement(envelope); });
  envelope = {};
  for (const auto& [name, value] : requirements) {
    const auto found = statement.meta.find(name);
    if (found != statement.meta.end() && found->second == value) continue;
    job.fail_now({source}, {Status::Invalid,
                            fmt::format("{}={} is required, but it has {}", name, value,
                                        found == statement.meta.end() ? "no " + name : name + "=" + found->second)});
  }
  job.add_to_summary("; " + counted(signers.size(), "trusted key") + " signed the bundle");
  check_release(job, mode, source, std::move(statement.subjects), list, names_files(options), signers.front()->id);
}

void verify_sums(Job& job, const FileList& list, const Keyring& keys, const Mode& mode) {
  const JobOptions& options = job.options();
  const std::string source = input_name(*options.sums);
  // Read once: the bytes that are parsed are the bytes whose signature was checked.
  std::optional<SecretBytes> text = read_signed_text(job, *options.sums, largest_manifest);
  if (!text) return;
  const std::string signature_path = options.output.value_or(*options.sums + ".sig");
  const std::optional<Bytes> signature = read_signature_file(signature_path, options.output.has_value());
  if (!signature) {
    return job.fail_now({source}, {Status::Missing, "the signature is missing: there is no " + signature_path});
  }

  const Claim claim{*signature};
  std::vector<const KnownKey*> candidates;
  if (const auto failure = keys.candidates(claim, candidates)) return job.fail_now({source}, *failure);
  const auto signers = find_signers(job, mode, keys, {}, *text, {&claim, 1});
  if (signers.empty()) return job.fail_now({source}, signature_mismatch);

  std::vector<ListedFile> listed =
      concerning(source, [&] { return parse_manifest(std::move(*text), ManifestFormat::Sums); });
  check_release(job, mode, source, std::move(listed), list, names_files(options), signers.front()->id);
}

}  // namespace pqsign
