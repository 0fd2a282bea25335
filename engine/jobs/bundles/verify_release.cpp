// Verifies a bundle, or a signed checksum list. Each is read once, so that the bytes that are parsed are the bytes
// whose signature was checked.
#include "engine/jobs/bundles/dsse_signing.h"
#include "engine/jobs/bundles/release.h"
#include "engine/jobs/files/file_check.h"
#include "engine/jobs/files/signature_files.h"
#include "engine/jobs/run/mode.h"
#include "formats/envelopes/attestation.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Empty, once the ledger has been told, if the file does not exist.
std::optional<SecretBytes> read_signed_text(Job& job, const std::string& path, size_t limit) {
  job.begin();
  if (!is_absent(path)) return File::open_input(path, &job.cancellation()).read_all(limit);
  job.ledger().fail_now({path}, {Status::Missing, "the file is missing"});
  return std::nullopt;
}

ReleaseRules rules_of(const FileSelection& files, Allowances allowances) {
  return {.only_given = !files.tree && (!files.names.empty() || files.manifest),
          .follow_links = files.follow_links,
          .allowances = allowances};
}

void verify_bundle(Job& job, const VerifyBundle& request, const FileList& given, const Policy& policy) {
  const std::string source = input_name(request.bundle);
  std::optional<SecretBytes> text = read_signed_text(job, request.bundle, largest_bundle);
  if (!text) return;
  DsseEnvelope envelope = concerning(source, [&] { return parse_envelope(std::move(*text)); });

  const Signers all = signers_of(envelope, job.devices(), policy, framing_of(request.mode));
  const KeyList& signers = all.trusted;
  std::vector<Failure> objections = policy.objections_to_signers(all);
  if (signers.empty()) return job.ledger().judge_policy(source, objections, Ledger::Items::Unknown);

  Statement statement;
  try {
    statement =
        concerning(source, [&] { return parse_statement(std::exchange(envelope, {}), request.predicate_type); });
  } catch (const Error&) {
    if (!objections.empty()) job.ledger().judge_policy(source, objections, Ledger::Items::Unknown);
    throw;
  }
  std::ranges::move(policy.objections_to_expiry(statement.expires), std::back_inserter(objections));
  std::ranges::move(policy.objections_to_values(statement.meta), std::back_inserter(objections));
  job.ledger().judge_policy(source, objections, Ledger::Items::Follow);
  job.ledger().remark(counted(signers.size(), "trusted key") + " signed the bundle");
  if (request.predicate_type) job.ledger().remark("the predicate was not checked");
  check_release(job, {source, std::move(statement.subjects), signers.front()->id}, given,
                rules_of(request.files, request.allowances));
}

void verify_sums(Job& job, const VerifySums& request, const FileList& given, const Policy& policy,
                 const FileEnvelope& envelope, const std::string& signature_path) {
  const std::string source = input_name(request.sums);
  std::optional<SecretBytes> text = read_signed_text(job, request.sums, largest_manifest);
  if (!text) return;
  std::optional<Bytes> signature = read_signature_file(
      envelope, signature_path, request.signature ? Pipes::Awaited : Pipes::NotAwaited, job.cancellation());
  if (!signature) return job.ledger().fail_now({source}, missing_signature(envelope, signature_path));
  const Verdicts::Verdict verdict = check_text(job, envelope, policy, *text, std::move(*signature));
  if (verdict.failure) return job.ledger().fail_now({source}, *verdict.failure);
  job.ledger().remark(std::string(envelope.unchecked()));

  std::vector<ListedFile> listed =
      concerning(source, [&] { return parse_manifest(decode_text(std::move(*text)), ManifestFormat::Sums); });
  check_release(job, {source, std::move(listed), verdict.key_id}, given, rules_of(request.files, request.allowances));
}

}  // namespace

Outcome run(const Environment& environment, const JobSettings& settings, const VerifyBundle& request) {
  return Job::run("verify", environment, settings, [&](Job& job) {
    job.plan().add_signature_input(request.bundle, "the bundle");
    FileList::plan(job.plan(), request.files);
    job.plan().add_trust(request.trust);
    job.plan().add_public_keys(request.requirements.keys);
    if (request.predicate_type) check_other_predicate_type(*request.predicate_type);

    const FileList given(job, request.files, {.examined = false});
    const Policy policy(environment, request.trust, request.requirements);
    job.set_keys(policy.trusted());
    check_mode(request.mode, policy.trusted().algorithms(), ClassicalKeys::Accepted);
    verify_bundle(job, request, given, policy);
  });
}

Outcome run(const Environment& environment, const JobSettings& settings, const VerifySums& request) {
  return Job::run("verify", environment, settings, [&](Job& job) {
    const std::unique_ptr<FileEnvelope> envelope = file_envelope(environment, request.mode);
    const std::string signature_path = request.signature.value_or(request.sums + std::string(envelope->extension()));
    job.plan().add_signature_input(request.sums, "the checksum list");
    job.plan().add_signature_input(signature_path, "the signature");
    FileList::plan(job.plan(), request.files);
    job.plan().add_trust(request.trust);

    const FileList given(job, request.files, {.examined = false});
    const Policy policy(environment, request.trust);
    job.set_keys(policy.trusted());
    envelope->check_keys(policy.trusted().algorithms());
    verify_sums(job, request, given, policy, *envelope, signature_path);
  });
}

}  // namespace pqsign
