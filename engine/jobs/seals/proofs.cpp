#include "engine/jobs/seals/proofs.h"

#include <fmt/core.h>

#include "engine/jobs/seals/history.h"
#include "engine/jobs/streams/stream.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

std::optional<ReasonToKeep> reason_to_keep_proof(OlderFile& older) {
  try {
    parse_proof(older.take_up_to(largest_proof));
    return std::nullopt;
  } catch (const Error&) {
    return ReasonToKeep{"is not a proof"};
  }
}

// Why the seal can prove nothing about the line, whatever the log holds.
std::optional<Failure> obstacle_to_proof(const Seal& seal, uint64_t line) {
  if (const Seal::BadCheckpoints* bad = seal.bad_before(seal.checkpoints.size())) return bad->failure();
  if (line <= seal.size()) return std::nullopt;
  return Failure{Status::Missing, fmt::format("not sealed yet: {} covers {}", seal.name, counted(seal.size(), "line"))};
}

void prove(Job& job, const Seal& seal, const File& file, uint64_t line, PlannedOutput& output) {
  Ledger& ledger = job.ledger();
  LogTree log(job, file, *seal.digest());
  log.keep_line(line);
  merkle::PathMaker maker(line - 1, seal.size());
  log.read_whole({maker.cuts(), [&](const merkle::Subtree& subtree) { maker.append(subtree); }});
  ledger.count_bytes(log.bytes());
  if (log.lines() < seal.size()) {
    return ledger.fail_now({.line = line}, {Status::Missing, "the log is shorter than the last checkpoint",
                                            "'pqsign verify --seal' names the lines"});
  }

  const Proof proof{line, log.take_kept_line(), maker.path(),
                    parse_envelope({seal.last_envelope.begin(), seal.last_envelope.end()})};
  if (merkle::root_by_path(*seal.digest(), proof.message, line - 1, seal.size(), proof.path) !=
      seal.checkpoints.back().root) {
    return ledger.fail_now({.line = line}, {Status::Invalid, "the log differs from what the last checkpoint sealed",
                                            "'pqsign verify --seal' names the lines"});
  }
  output.write_whole(write_proof(proof).view());
  ledger.pass_now({.line = line}, nullptr);
}

void check_proof(Job& job, const std::string& source, const Proof& proof, const CheckpointRules& rules) {
  Ledger& ledger = job.ledger();
  const JudgedCheckpoint judged = judge_checkpoint(job.session(), proof.checkpoint, rules);
  ledger.enter_policy(source, judged.objections, judged.checkpoint ? Ledger::Items::Follow : Ledger::Items::Unknown);
  if (!judged.checkpoint) return;

  const Checkpoint& checkpoint = *judged.checkpoint;
  const Label label{.line = proof.line};
  ledger.count_bytes(proof.message.size());
  if (merkle::root_by_path(*checkpoint.root.algorithm, proof.message, proof.line - 1, checkpoint.size, proof.path) !=
      checkpoint.root) {
    return ledger.fail_now(label, {Status::Invalid, "the proof does not lead to its checkpoint's root",
                                   "the line, its number or the path has changed"});
  }
  ledger.pass_now(label, judged.key);
  ledger.remark(fmt::format("it is line {} of {}, sealed at {}", proof.line, checkpoint.size, checkpoint.created));
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const ProveLine& request) {
  return Job::run("prove", session, settings, [&](Job& job) {
    PlannedOutput& output = job.plan().add_output(request.output, {"the proof", reason_to_keep_proof});
    job.plan().add_input(request.files.seal, "the seal");
    const std::string path = plan_stream(job, request.files.log);

    const std::optional<Seal> seal = read_seal_of(job, path, request.files.seal, nullptr);
    if (!seal) return;
    if (const auto obstacle = obstacle_to_proof(*seal, request.line))
      return job.ledger().fail_now({.line = request.line}, *obstacle);
    prove(job, *seal, File::open_input(path, &job.cancellation()), request.line, output);
  });
}

Outcome run(Session& session, const JobSettings& settings, const VerifyProof& request) {
  return Job::run("verify", session, settings, [&](Job& job) {
    const std::string source = input_name(request.proof);
    job.plan().add_input(request.proof, "the proof");
    job.plan().add_trust(request.trust);
    job.plan().refuse_clashes();
    job.ledger().set_input_name(source);

    const CheckpointRules rules(job.environment(), request.mode);
    job.open_policy(request.trust, request.mode, rules.row);

    job.begin();
    if (is_absent(request.proof)) return job.ledger().fail_now({source}, {Status::Missing, "the file is missing"});
    SecretBytes text = File::open_input(request.proof, &job.cancellation()).read_text(largest_proof);
    const Proof proof = concerning(source, [&] { return parse_proof(std::move(text)); });
    check_proof(job, source, proof, rules);
  });
}

}  // namespace pqsign
