#include "engine/jobs/run/mode.h"
#include "engine/jobs/seals.h"
#include "engine/jobs/seals/history.h"
#include "engine/jobs/streams/stream.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

void report_sealed_lines(Ledger& ledger, const History& history) {
  history.for_each_verdict([&](const History::Verdict& verdict) {
    if (verdict.failure) return ledger.fail_now(verdict.label, *verdict.failure);
    ledger.pass_now(verdict.label, verdict.key_id);
  });
}

void report_unsealed_lines(Ledger& ledger, const Seal& seal, const LogTree& log, bool allowed) {
  const uint64_t lines = log.lines() + (log.has_unfinished_line() ? 1 : 0);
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

Outcome run(const Environment& environment, const JobSettings& settings, const VerifySeal& request) {
  return Job::run("verify", environment, settings, [&](Job& job) {
    job.plan().add_input(request.files.seal, "the seal");
    job.plan().add_trust(request.trust);
    job.plan().add_public_keys(request.requirements.keys);
    const std::string path = plan_stream(job, request.files.log);

    const Policy policy(environment, request.trust, request.requirements);
    job.set_keys(policy.trusted());
    check_mode(request.mode, policy.trusted().algorithms(), ClassicalKeys::Accepted);

    // The seal is read first, so that a log that is being sealed meanwhile is never behind it.
    const CheckpointRules rules{policy, framing_of(request.mode)};
    const std::optional<Seal> seal = read_seal_of(job, path, request.files.seal, &rules);
    if (!seal) return;
    const File file = File::open_input(path, &job.cancellation());
    LogTree log(job, file, seal->digest() != nullptr ? *seal->digest() : *find_digest("sha256"));
    History history(*seal, log);
    log.read_whole(history.observer());

    Ledger& ledger = job.ledger();
    ledger.count_bytes(log.bytes());
    if (!seal->checkpoints.empty()) {
      ledger.judge_policy(seal->name, seal->objections, Ledger::Items::Follow);
      ledger.remark("the seal has " + counted(seal->checkpoints.size(), "signed checkpoint"));
    }
    report_sealed_lines(ledger, history);
    if (seal->flaw_before(seal->checkpoints.size()) == nullptr) {
      report_unsealed_lines(ledger, *seal, log, request.allow_unsealed);
    }
    if (seal->unfinished_offset) {
      ledger.fail_now({seal->name}, {Status::Missing, "its last line is unfinished, and is no checkpoint",
                                     "a sealer was stopped as it wrote; the next one cuts that line off"});
    }
  });
}

}  // namespace pqsign
