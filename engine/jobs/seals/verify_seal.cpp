#include "engine/jobs/seals/verify_seal.h"

#include "engine/jobs/seals/history.h"
#include "engine/jobs/streams/stream.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

void report_sealed_lines(Ledger& ledger, const History& history) {
  history.for_each_range([&](const History::Range& range) {
    if (range.failure) return ledger.fail_now(range.label, *range.failure);
    ledger.pass_now(range.label, range.key);
  });
}

void report_unsealed_lines(Ledger& ledger, const Seal& seal, const LogTree& log, bool allowed) {
  const uint64_t lines = log.all_lines();
  if (seal.checkpoints.empty()) {
    const Label label = lines > 0 ? line_range(0, lines) : Label{seal.name};
    return ledger.fail_now(label, {Status::Missing, "the seal has no checkpoint"});
  }
  if (lines <= seal.size()) return;
  if (allowed) return ledger.excuse_extra_lines(lines - seal.size());
  const char* reason = log.has_unfinished_line() ? "not sealed yet; the last line has no LF" : "not sealed yet";
  ledger.fail_now(line_range(seal.size(), lines),
                  {Status::Extra, reason, "seal the log again, or leave those lines unchecked with {--allow-extra}"});
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifySeal& request) {
  return Job::run("verify", session, settings, [&](Job& job) {
    job.plan().add_input(request.files.seal, "the seal");
    job.plan().add_trust(request.trust);
    const std::string path = plan_stream(job, request.files.log);

    const CheckpointRules rules(job.environment(), request.mode);
    job.open_policy(request.trust, request.mode, rules.row);

    // The seal is read first, so that a log that is being sealed meanwhile is never behind it.
    const std::optional<Seal> seal = read_seal_of(job, path, request.files.seal, &rules);
    if (!seal) return;
    const File file = File::open_input(path, &job.cancellation());
    LogTree log(job, file, seal->digest() != nullptr ? *seal->digest() : *find_digest("sha256"));
    History history(*seal, log);
    log.read_whole(history);
    log.close();
    history.see_end();

    Ledger& ledger = job.ledger();
    ledger.count_bytes(log.bytes());
    if (!seal->checkpoints.empty()) {
      ledger.allow_empty();
      ledger.enter_policy(seal->name, seal->objections, Ledger::Items::Follow);
      if (seal->objections.empty() && history.agrees()) ledger.credit({.names = seal->last_names});
      ledger.remark("the seal has " + counted(seal->checkpoints.size(), "signed checkpoint"));
    }
    if (const auto doubt = seal->last ? failure_after_gap(*seal->last) : std::nullopt)
      return ledger.fail_now({seal->name}, *doubt);
    report_sealed_lines(ledger, history);
    if (const std::optional<Failure> change = history.change_since_closing()) {
      const bool has_grown = log.all_lines() > seal->size();
      ledger.fail_now(has_grown ? line_range(seal->size(), log.all_lines()) : Label{file.name()}, *change);
    } else if (seal->bad_before(seal->checkpoints.size()) == nullptr) {
      report_unsealed_lines(ledger, *seal, log, request.allow_unsealed);
    }
    if (seal->has_ended() && !seal->is_closed()) ledger.fail_now({seal->name}, gap_failure(*seal->last));
    if (seal->unfinished_offset) ledger.fail_now({seal->name}, unfinished_seal_failure());
  });
}

}  // namespace pqsign
