#include "engine/jobs/bundles/verify_bundle.h"

#include "engine/jobs/bundles/release.h"
#include "engine/session/verifier.h"
#include "formats/envelopes/bundle_format.h"

namespace pqsign {
namespace {

void check_bundle(Job& job, const VerifyBundle& request, const FileList& given, const Envelope& row) {
  Ledger& ledger = job.ledger();
  const std::string source = input_name(request.bundle);
  SecretBytes text = File::open_input(request.bundle, &job.cancellation()).read_text(row.largest);
  std::unique_ptr<Bundle> bundle = concerning(source, [&] {
    return row.bundles({job.environment(), request.mode})->read(std::move(text));
  });

  Opened opened = bundle->open();
  opened.framing = framing_of(request.mode);
  Statement statement;
  std::optional<Error> unreadable;
  try {
    statement = concerning(source, [&] { return bundle->statement(request.predicate_type); });
    opened.terms = {.expires = statement.expires, .values = statement.meta};
  } catch (const Error& error) {
    unreadable = error;
  }

  const Judgement judgement = Verifier(job.session(), row).judge_alone(opened);
  bundle.reset();
  if (judgement.signers.empty()) return ledger.enter_policy(source, judgement.objections, Ledger::Items::Unknown);
  if (unreadable) {
    if (!judgement.accepted()) ledger.enter_policy(source, judgement.objections, Ledger::Items::Unknown);
    throw Error(*unreadable);
  }

  ledger.enter_policy(source, judgement.objections, Ledger::Items::Follow);
  ledger.remark(counted(judgement.signers.size(), "trusted key") + " signed the bundle");
  if (request.predicate_type) ledger.remark("the predicate was not checked");
  check_release(job, {source, std::move(statement.subjects), judgement.signers.front()}, given,
                ReleaseRules::for_verifying(request.files, request.allowances));
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifyBundle& request) {
  return Job::run("verify", session, settings, [&](Job& job) {
    job.plan().add_signature_input(request.bundle, "the bundle");
    FileList::plan(job.plan(), request.files);
    job.plan().add_trust(request.trust);

    const Envelope& row = envelope_for(job.environment().envelopes, request.mode.format, Subject::Bundle);
    const FileList given(job, request.files, {.examined = false});
    job.open_policy(request.trust, request.mode, row);
    if (begin_with_signed_text(job, request.bundle)) check_bundle(job, request, given, row);
  });
}

}  // namespace pqsign
