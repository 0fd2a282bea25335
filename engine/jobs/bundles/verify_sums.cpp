#include "engine/jobs/bundles/verify_sums.h"

#include "engine/io/manifest_place.h"
#include "engine/jobs/bundles/release.h"
#include "engine/jobs/files/file_check.h"
#include "engine/jobs/files/signature_files.h"
#include "formats/lists/checksum_list_check.h"

namespace pqsign {
namespace {

// Where the format has clear signatures, and no other was named, the list may be in one.
std::optional<JudgedText> judge_if_clear(Job& job, const VerifySums& request, SecretBytes& file) {
  const Envelope* row = find_envelope(job.environment().envelopes, request.mode.format, Subject::ClearText);
  if (row == nullptr || request.signature) return std::nullopt;
  const SecretBytes start(file.begin(), file.begin() + std::min<ptrdiff_t>(std::ssize(file), 4096));
  if (request.sums != "-" && !row->recognises(job.environment(), decode_if_text(start))) return std::nullopt;

  Mode mode = request.mode;
  mode.clear = true;
  return judge_clear_text(job.session(), ChosenFormat(job.environment(), mode), std::move(file));
}

JudgedText judge_list(Job& job, const VerifySums& request, const ChosenFormat& format,
                      const std::string& signature_path) {
  SecretBytes text = File::open_input(request.sums, &job.cancellation()).read_all(largest_manifest);
  if (std::optional<JudgedText> clear = judge_if_clear(job, request, text)) return std::move(*clear);

  std::optional<SecretBytes> signature =
      request.signature ? read_signature_file(format, signature_path, Pipes::Awaited, job.cancellation())
                        : read_either_form(job.environment(), format, signature_path, job.cancellation());
  if (!signature) return {.judgement = {.objections = {missing_signature(job.environment(), format, signature_path)}}};
  Judgement judgement = judge_text(job.session(), format, text, format.stored_in(std::move(*signature)));
  return {std::move(text), std::move(judgement)};
}

// The list is read once, so that the bytes that are parsed are the bytes whose signature was checked.
void check_sums(Job& job, const VerifySums& request, const FileList& given, const ChosenFormat& format,
                const std::string& signature_path) {
  const std::string source = input_name(request.sums);
  JudgedText list = judge_list(job, request, format, signature_path);
  SecretBytes& text = list.text;
  const Judgement& judgement = list.judgement;
  if (!judgement.accepted()) return job.ledger().fail_now({source}, judgement.objections.front());
  job.ledger().credit(judgement);
  job.ledger().remark(job.session().policy().unchecked(format->unchecked()));

  if (is_sha256_without_line_end(text)) {
    throw InputError(source + " is a SHA-256 digest with no name and no line end, as any signed record might be",
                     "ask its signer for a list that sha256sum has written");
  }
  const ManifestPlace place = manifest_place(given.root, request.sums);
  std::vector<ListedFile> listed =
      concerning(source, [&] { return parse_manifest(decode_text(std::move(text)), ManifestFormat::Sums, place); });
  check_release(job, {source, {&request.mode, judgement.signers}, std::move(listed)}, given,
                ReleaseRules::for_verifying(request.files, request.allowances));
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifySums& request) {
  return Job::run("verify", session, settings, [&](Job& job) {
    const ChosenFormat format(job.environment(), request.mode);
    const std::string signature_path = request.signature.value_or(request.sums + std::string(format.extension()));
    job.plan().add_signature_input(request.sums, "the checksum list");
    job.plan().await_listed_items(true);
    job.plan().add_signature_input(signature_path, "the signature");
    if (const OptionalPath text = request.signature ? std::nullopt : name_as_text(format, signature_path)) {
      job.plan().add_signature_input(*text, "the signature");
    }
    FileList::plan(job.plan(), request.files);
    job.plan().add_trust(request.trust);

    const FileList given(job, request.files, {.examined = false});
    format->prepare_verifying(job.open_policy(request.trust, request.mode, format.row()));
    if (begin_with_signed_text(job, request.sums)) check_sums(job, request, given, format, signature_path);
  });
}

}  // namespace pqsign
