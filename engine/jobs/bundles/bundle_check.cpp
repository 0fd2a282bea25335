#include "engine/jobs/bundles/bundle_check.h"

#include "engine/core/base/errand.h"
#include "engine/session/verifier.h"

namespace pqsign {

std::vector<std::unique_ptr<Bundle>> read_bundles(Job& job, const BundleCheck& check, const std::string& path) {
  SecretBytes text = File::open_input(path, &job.cancellation()).read_text(check.row.largest);
  return concerning(check.source, [&] {
    return check.row.bundles({job.environment(), check.mode})->read(std::move(text));
  });
}

JudgedBundle judge_bundle(Job& job, const BundleCheck& check, const Bundle& bundle) {
  constexpr size_t worth_a_thread = size_t{256} << 10;
  Opened opened = bundle.open();
  opened.framing = framing_of(check.mode);
  const bool reads_meanwhile = job.devices().threads() > 1 && opened.text.value().size() >= worth_a_thread;
  Errand<Statement> statement(reads_meanwhile, [&] {
    return concerning(check.source, [&] { return bundle.statement(check.predicate_type); });
  });

  JudgedBundle judged;
  judged.judgement = Verifier(job.session(), check.row).judge_alone(opened, [&] {
    try {
      judged.statement = statement.get();
    } catch (const Error& error) {
      judged.unreadable = error;
    }
    return Terms{.expires = judged.statement.expires, .values = judged.statement.meta};
  });
  return judged;
}

bool enter_judgement(Job& job, const BundleCheck& check, const JudgedBundle& judged) {
  const bool items_follow = judged.has_trusted_signer() && !judged.unreadable;
  if (items_follow || !judged.judgement.accepted()) {
    job.ledger().enter_policy(check.source, judged.judgement.objections,
                              items_follow ? Ledger::Items::Follow : Ledger::Items::Unknown);
  }
  if (judged.has_trusted_signer() && judged.unreadable) throw Error(*judged.unreadable);
  return items_follow;
}

}  // namespace pqsign
