#include "engine/jobs/bundles/merge_bundles.h"

#include <fmt/core.h>

#include "engine/jobs/bundles/bundle_check.h"

namespace pqsign {
namespace {

class MergeJob {
 public:
  MergeJob(Job& job, const MergeBundles& request)
      : job_(job), request_(request), row_(envelope_for(job.environment().envelopes, mode_.format, Subject::Bundle)) {}

  void run() {
    PlannedOutput& output = job_.plan().add_output(
        request_.output, {"the bundle", [this](OlderFile& older) { return reason_to_keep(older); }});
    for (const std::string& copy : request_.copies) {
      if (!is_rewritten(copy, request_.output)) job_.plan().add_input(copy, "a bundle to merge");
    }
    job_.begin();
    output.open();  // it holds a lock, so that of two runs that merge into one file neither loses a signature

    job_.ledger().hold_verdicts();
    for (const std::string& copy : request_.copies) absorb(copy);
    write_bundle(row_, *merged_, output);
    job_.ledger().release_verdicts(true);
    job_.ledger().remark(fmt::format("the bundle has {}, not verified", counted(merged_->signatures(), "signature")));
  }

 private:
  void absorb(const std::string& path) {
    const PredicateType any_type;
    std::unique_ptr<Bundle> copy = read_bundle_to_extend(job_, {row_, mode_, any_type, input_name(path)}, path);
    if (merged_) {
      concerning(input_name(path), [&] { merged_->absorb(*copy); });
    } else {
      merged_ = std::move(copy);
    }
    job_.ledger().pass_now({path}, nullptr);
  }

  // The plan asks again before it replaces the file, and by then the copies have been read.
  std::optional<ReasonToKeep> reason_to_keep(OlderFile& older) const {
    if (!merged_) return std::nullopt;
    try {
      for (const auto& bundle : row_.bundles({job_.environment(), mode_})->read(older.take_up_to(row_.largest))) {
        if (merged_->holds_all_of(*bundle)) continue;
        return ReasonToKeep{"holds a payload, a signature or a time stamp that the bundles to merge do not",
                            "name it among them, or replace it with {--force}"};
      }
    } catch (const Error&) {
      return ReasonToKeep{"is not a bundle"};
    }
    return std::nullopt;
  }

  Job& job_;
  const MergeBundles& request_;
  const Mode mode_{};
  const Envelope& row_;
  std::unique_ptr<Bundle> merged_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const MergeBundles& request) {
  return Job::run("merge", session, settings, [&](Job& job) { MergeJob(job, request).run(); });
}

}  // namespace pqsign
