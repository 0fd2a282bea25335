#include "engine/jobs/files/verify_text.h"

#include "engine/jobs/files/file_check.h"

namespace pqsign {
namespace {

void verify_text(Job& job, const VerifyText& request) {
  const ChosenFormat format(job.environment(), request.mode);
  JudgedText judged;

  // Nothing marks a text as this job's work, so it replaces only the same text.
  const auto reason_to_keep = [&](OlderFile& older) -> std::optional<ReasonToKeep> {
    if (!judged.judgement.accepted() || older.take_up_to(judged.text.size()) == judged.text) return std::nullopt;
    return ReasonToKeep{"holds another text"};
  };
  PlannedOutput* output =
      request.output ? &job.plan().add_output(*request.output, {"the text", reason_to_keep}) : nullptr;
  job.plan().add_signature_input(request.file, "the signed text");
  job.plan().add_trust(request.trust);
  job.plan().refuse_clashes();
  format->prepare_verifying(job.open_policy(request.trust, request.mode, format.row()));

  const std::string source = input_name(request.file);
  if (is_absent(request.file)) {
    judged.judgement.objections.push_back({Status::Missing, "the file is missing"});
  } else {
    judged = judge_clear_text(job.session(), format,
                              File::open_input(request.file, &job.cancellation()).read_all(format.row().largest));
  }

  job.begin();
  if (output != nullptr && judged.judgement.accepted()) output->write_whole(as_text(judged.text));
  Page page;
  job.ledger().judged(page, {source}, judged.judgement, judged.text.size());
  job.ledger().enter(page);
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifyText& request) {
  return Job::run("verify", session, settings, [&](Job& job) { verify_text(job, request); });
}

}  // namespace pqsign
