#include "engine/jobs/bundles/verify_bundle.h"

#include <algorithm>

#include "engine/jobs/bundles/bundle_check.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

bool claims_known_key(const Policy& policy, const Bundle& bundle) {
  return std::ranges::any_of(bundle.open().claims, [&](const Claim& claim) {
    return policy.trusted().find(claim.key_hint) != nullptr || policy.revocation(claim.key_hint);
  });
}

void add_keys(KeyList& to, const KeyList& keys) {
  for (const KnownKey* key : keys) {
    if (std::ranges::count(to, key) == 0) to.push_back(key);
  }
}

void join(JudgedBundle& joined, JudgedBundle more) {
  const KeyList& signers = more.judgement.signers;
  std::vector<std::string_view>& names = joined.judgement.names;  // of those who have signed every one
  if (joined.judgement.signers.empty()) names = more.judgement.names;
  std::erase_if(names, [&](std::string_view name) { return std::ranges::count(more.judgement.names, name) == 0; });

  add_keys(joined.judgement.signers, signers);
  for (const SignedFile& subject : more.statement.subjects)
    add_keys(joined.signers_by_name[tidy_name(subject.name)], signers);
  std::ranges::move(more.statement.subjects, std::back_inserter(joined.statement.subjects));
  std::ranges::move(more.statement.other_subjects, std::back_inserter(joined.statement.other_subjects));
}

// A file may hold attestations of other types, and by strangers, which are passed over. Each of the rest must be
// accepted, and together they list the files. If there is no such one, the nearest says what is wrong.
JudgedBundle judge_bundles(Job& job, const BundleCheck& check, std::vector<std::unique_ptr<Bundle>> bundles) {
  if (bundles.size() == 1) return judge_bundle(job, check, *bundles.front());
  JudgedBundle joined;
  const Bundle* nearest = bundles.front().get();
  size_t taken = 0;
  for (const std::unique_ptr<Bundle>& bundle : bundles) {
    JudgedBundle judged = judge_bundle(job, check, *bundle);
    if (!judged.has_trusted_signer() && !claims_known_key(job.session().policy(), *bundle)) {
      if (!judged.unreadable) nearest = bundle.get();
    } else if (judged.judgement.accepted() && !judged.unreadable) {
      join(joined, std::move(judged));
      ++taken;
    } else if (!judged.unreadable || !judged.has_trusted_signer() || !bundle->is_of_other_type(check.predicate_type)) {
      judged.files_follow = false;
      return judged;
    }
  }
  if (taken == 0) return judge_bundle(job, check, *nearest);
  job.ledger().pass_over(bundles.size() - taken, "attestation", "of another type or by other keys");
  return joined;
}

void check_bundle(Job& job, const VerifyBundle& request, const FileList& given, const Envelope& row) {
  const BundleCheck check{row, request.mode, request.predicate_type, input_name(request.bundle)};
  // Only if every file of a tree must be listed. A pipe may take so long that the files are others by then.
  std::optional<EarlyDigests> early;
  const auto status = status_of(request.bundle == "-" ? "/dev/stdin" : request.bundle);
  if (request.files.tree && !request.allowances.extra && status && S_ISREG(status->st_mode))
    early.emplace(job, given, request.files.follow_links);

  JudgedBundle judged = judge_bundles(job, check, read_bundles(job, check, request.bundle));
  if (!enter_judgement(job, check, judged)) return;
  const KeyList& signers = judged.judgement.signers;
  job.ledger().credit(judged.judgement);
  if (judged.judgement.names.empty())
    job.ledger().remark(counted(signers.size(), "trusted key") + " signed the bundle");
  if (request.predicate_type) {
    const bool is_unread = job.session().policy().requirements().values.empty();
    job.ledger().remark(is_unread ? "the predicate was not checked" : "the rest of the predicate was not checked");
  }
  Statement& statement = judged.statement;
  check_release(job,
                {check.source,
                 {&request.mode, signers, std::move(judged.signers_by_name)},
                 {},
                 std::move(statement.subjects),
                 std::move(statement.other_subjects),
                 early ? early->stop() : std::vector<EarlyDigests::Found>()},
                given, ReleaseRules::for_verifying(request.files, request.allowances));
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifyBundle& request) {
  return Job::run("verify", session, settings, [&](Job& job) {
    job.plan().add_signature_input(request.bundle, "the bundle");
    job.plan().await_listed_items(true);
    FileList::plan(job.plan(), request.files);
    job.plan().add_trust(request.trust);

    const Envelope& row = envelope_for(job.environment().envelopes, request.mode.format, Subject::Bundle);
    const FileList given(job, request.files, {.examined = false});
    job.open_policy(request.trust, request.mode, row);
    if (begin_with_signed_text(job, request.bundle)) check_bundle(job, request, given, row);
  });
}

}  // namespace pqsign
