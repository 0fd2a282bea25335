#include "engine/jobs/trust/update_trust.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/jobs/bundles/bundle_check.h"
#include "engine/jobs/trust/edit_trust.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

class TrustUpdate {
 public:
  TrustUpdate(Job& job, const UpdateTrust& request)
      : job_(job),
        request_(request),
        check_{envelope_for(job.environment().envelopes, mode_.format, Subject::Bundle), mode_, release_,
               input_name(request.bundle)} {}

  void run() {
    PlannedOutput& output = plan_trust_file(job_.plan(), request_.file);
    job_.plan().add_input(request_.successor, "the new trust file");
    job_.plan().add_input(request_.bundle, "the bundle");
    job_.begin();

    TrustFile older = open_trust_file(job_, output);
    older.expires.reset();  // or else a file that has expired could never be replaced
    const SecretBytes bytes = File::open_input(request_.successor, &job_.cancellation()).read_all(largest_key_file);
    const std::unique_ptr<Bundle> bundle = read_bundle_to_extend(job_, check_, request_.bundle);

    // Nothing in the new file is looked at until the older one's signers are known to have signed its bytes.
    const std::optional<JudgedBundle> handed_over = accepted_under(older, request_.file, *bundle);
    if (!handed_over || !holds(difference_from(handed_over->statement, bytes))) return;
    const TrustFile newer = concerning(input_name(request_.successor), [&] {
      return parse_trust_file(job_.environment().algorithms, decode_text(bytes));
    });
    if (!holds(objection_to_succession(older, newer))) return;
    const std::optional<JudgedBundle> taken_over = accepted_under(newer, request_.successor, *bundle);
    if (!taken_over) return;

    output.write(as_text(bytes));
    output.commit();
    job_.ledger().credit(taken_over->judgement);
    job_.ledger().pass_now({request_.successor}, taken_over->judgement.signers.front());
    job_.ledger().remark(fmt::format("{} has serial {}", request_.file, newer.serial));
  }

 private:
  // Under the file's rules on who signs. What it requires of a release does not apply.
  std::optional<JudgedBundle> accepted_under(TrustFile file, const std::string& source, const Bundle& bundle) {
    file.values = {{"trust", file.name}};
    job_.session().use_policy(std::make_shared<const Policy>(job_.environment(), file, source));
    JudgedBundle judged = judge_bundle(job_, check_, bundle);
    if (judged.has_trusted_signer() && judged.unreadable) throw Error(*judged.unreadable);

    job_.ledger().enter_policy(fmt::format("{}, under {}", check_.source, input_name(source)),
                               judged.judgement.objections, Ledger::Items::Unknown);
    if (!judged.judgement.accepted()) return std::nullopt;
    return judged;
  }

  bool holds(const std::optional<std::string>& objection) {
    if (objection) job_.ledger().fail_now({request_.successor}, {Status::Invalid, *objection});
    return !objection;
  }

  std::optional<std::string> difference_from(const Statement& statement, ByteView bytes) const {
    if (statement.subjects.size() != 1) {
      return fmt::format("{} lists {}, and not it alone", check_.source, counted(statement.subjects.size(), "file"));
    }
    const SignedFile& subject = statement.subjects.front();
    const auto matches = [&](const Digest& digest) { return Hasher().digest(*digest.algorithm, bytes) == digest; };
    if (matches(subject.digest) && std::ranges::all_of(subject.other_digests, matches)) return std::nullopt;
    return fmt::format("it is not the file that {} lists", check_.source);
  }

  std::optional<std::string> objection_to_succession(const TrustFile& older, const TrustFile& newer) const {
    if (newer.name != older.name) return fmt::format("its name is '{}', and not '{}'", newer.name, older.name);
    if (newer.serial <= older.serial) {
      return fmt::format("its serial is {}, and {} has {} already", newer.serial, request_.file, older.serial);
    }
    for (const auto& [id, since] : older.revoked) {
      const auto kept = newer.revoked.find(id);
      if (kept != newer.revoked.end() && withdraws_as_much(kept->second, since)) continue;
      return fmt::format("it does not keep the revocation of the key {}", id);
    }
    return std::nullopt;
  }

  Job& job_;
  const UpdateTrust& request_;
  const Mode mode_{};
  const PredicateType release_;
  const BundleCheck check_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const UpdateTrust& request) {
  return Job::run("trust", session, settings, [&](Job& job) { TrustUpdate(job, request).run(); });
}

}  // namespace pqsign
