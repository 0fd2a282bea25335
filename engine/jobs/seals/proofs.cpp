#include "engine/jobs/seals/proofs.h"

#include <fmt/core.h>

#include "engine/jobs/seals/log_fit.h"
#include "engine/jobs/seals/seal_directory.h"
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
  if (line <= seal.size()) return failure_after_gap(*seal.last);
  return Failure{Status::Missing, fmt::format("not sealed{}: {} covers {}", seal.has_ended() ? "" : " yet", seal.name,
                                              counted(seal.size(), "line"))};
}

class PathObserver final : public LogTree::Observer {
 public:
  PathObserver(uint64_t line, uint64_t size) : maker_(line - 1, size), cuts_(maker_.cuts()) {}

  uint64_t next_cut(uint64_t lines) const override {
    const auto next = std::ranges::upper_bound(cuts_, lines);
    return next == cuts_.end() ? no_cut : *next;
  }
  void see(const merkle::Subtree& subtree) override { maker_.append(subtree); }

  std::vector<Digest> path() const { return maker_.path(); }

 private:
  merkle::PathMaker maker_;
  const std::vector<uint64_t> cuts_;
};

// Only the live log may have a tail, since any file may begin as an open seal's log does. For a log that no seal
// covers, it gives the one that comes nearest, if any does.
const LogFits::Fit* fit_to_prove_by(const std::string& log, const LogFits& fits, std::span<const Seal> seals) {
  const std::optional<Generation>& newest = seals.front().last->generation;
  const bool is_live = newest && last_part(log) == newest->log && !seals.front().has_ended();
  if (is_live && fits.is_log_of(0)) return fits.fit_of(0);

  const LogFits::Fit* exact = nullptr;
  const LogFits::Fit* nearest = nullptr;
  for (const LogFits::Fit& fit : fits.fits) {
    if (fit.failure && (nearest == nullptr || fit.agreed_lines > nearest->agreed_lines)) nearest = &fit;
    if (fit.failure || fits.lines != seals[fit.seal].size()) continue;
    if (exact != nullptr && fits.lines > 0) {
      throw RequestError(fmt::format("{} and {} both cover {}", seals[fit.seal].name, seals[exact->seal].name, log),
                         "give its generation's seal with {--seal}");
    }
    exact = &fit;
  }
  return exact != nullptr ? exact : nearest;
}

// Empty, once the ledger has been told, if there is none.
std::optional<Seal> find_seal_of(Job& job, const std::string& log, const std::vector<std::string>& paths) {
  job.begin();
  const auto fail = [&](const Failure& failure) {
    job.ledger().fail_now({log}, failure);
    return std::nullopt;
  };
  if (is_absent(log)) return fail({Status::Missing, "the file is missing"});
  if (const auto status = status_of(log); log == "-" || (status && !S_ISREG(status->st_mode))) {
    throw RequestError("the log is read twice, so it must be a regular file",
                       "give its generation's seal with {--seal}");
  }
  std::vector<Seal> seals;
  for (const std::string& path : paths) {
    Seal seal = read_seal(job, File::open_input(path, &job.cancellation()), nullptr);
    if (seal.last) seals.push_back(std::move(seal));
  }
  if (seals.empty()) return fail({Status::Missing, "the directory holds no seal"});

  const LogFits fits = fit_log(job, File::open_input(log, &job.cancellation()), seals, *seals.front().digest());
  const LogFits::Fit* fit = fit_to_prove_by(log, fits, seals);
  if (fit == nullptr) return fail(unsealed_log_failure(fits));
  if (fit->failure) return fail(*fit->failure);
  return std::move(seals[fit->seal]);
}

void prove(Job& job, const Seal& seal, const File& file, uint64_t line, PlannedOutput& output) {
  Ledger& ledger = job.ledger();
  LogTree log(job, file, *seal.digest());
  log.keep_line(line);
  PathObserver maker(line, seal.size());
  log.read_whole(maker);
  if (const auto last_line = seal.is_closed() ? log.close() : std::nullopt) maker.see(*last_line);
  ledger.count_bytes(log.bytes());
  if (log.looks_compressed() && log.root() != seal.last->root) {
    job.environment().listener.warning(file.name() + " is compressed", compressed_log_hint);
  }
  if ((seal.is_closed() ? log.all_lines() : log.lines()) < seal.size()) {
    return ledger.fail_now({.line = line}, {Status::Missing, "the log is shorter than the last checkpoint",
                                            "'pqsign verify --seal' names the lines"});
  }

  if (seal.is_closed() && log.bytes() != seal.last->bytes) {
    return ledger.fail_now({.line = line}, {Status::Invalid, "the log has changed since it was closed"});
  }

  const Proof proof{line, log.take_kept_line(), maker.path(), seal.open_last()};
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
  if (const std::optional<Failure> doubt = failure_after_gap(checkpoint)) return ledger.fail_now(label, *doubt);
  if (judged.objections.empty()) ledger.credit({.names = judged.names});
  ledger.pass_now(label, judged.key());
  const std::optional<Generation>& generation = checkpoint.generation;
  const std::string where =
      generation ? fmt::format(" in generation {} of {}", generation->number, generation->log) : "";
  ledger.remark(
      fmt::format("it is line {} of {}{}, sealed at {}", proof.line, checkpoint.size, where, checkpoint.created));
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const ProveLine& request) {
  return Job::run("prove", session, settings, [&](Job& job) {
    PlannedOutput& output = job.plan().add_output(request.output, {"the proof", reason_to_keep_proof});
    std::vector<std::string> seals;
    if (request.directory) {
      reserve_seal_names(job.plan(), *request.directory);
      for (const uint64_t number : list_generations(*request.directory))
        seals.push_back(seal_path(*request.directory, number));
    } else {
      seals = {request.files.seal};
    }
    for (const std::string& seal : seals) job.plan().add_input(seal, "the seal");
    const std::string path = plan_stream(job, request.files.log);

    const std::optional<Seal> seal =
        request.directory ? find_seal_of(job, path, seals) : read_seal_of(job, path, request.files.seal, nullptr);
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
