#include "engine/jobs/seals/seal_log.h"

#include <fmt/core.h>

#include <thread>

#include "engine/io/live_log.h"
#include "engine/jobs/run/digest_choice.h"
#include "engine/jobs/seals/history.h"
#include "engine/jobs/streams/stream.h"
#include "engine/session/signer.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

constexpr std::chrono::milliseconds time_between_looks{20};

std::optional<ReasonToKeep> reason_to_keep_seal(const OlderFile& older) {
  const std::string_view start = as_text(older.start);
  if (!holds_checkpoint(start) && !could_begin_seal(start)) return ReasonToKeep{"is not a seal file"};
  if (has_utf16_mark(start)) throw InputError("the seal has been turned into UTF-16", "save it as UTF-8");
  return std::nullopt;
}

class SealLogJob {
 public:
  SealLogJob(Job& job, const SealLog& request)
      : job_(job), request_(request), listener_(job.environment().listener), rules_(job.environment(), request.mode) {}

  void run() {
    PlannedOutput& output = job_.plan().add_output(
        request_.files.seal, {.what = "the seal", .reason_to_keep = reason_to_keep_seal, .grows = &rules_.row});
    job_.plan().add_keys(request_.keys);
    job_.plan().add_trust(request_.earlier_signers);
    const std::string path = plan_stream(job_, request_.files.log);
    job_.ledger().allow_empty();
    check_files(path);
    open_keys();

    job_.begin();
    file_ = File::open_input(path, &job_.cancellation());
    if (request_.follow_every) live_.emplace(file_);
    output_.emplace(output.open_to_append());
    if (!take_over()) return job_.ledger().remark("the seal was left as it was");
    add_checkpoint();
    if (live_ && !job_.cancellation().requested()) follow(*request_.follow_every);
    job_.session().keys().finish();

    job_.ledger().count_bytes(log_->bytes());
    job_.ledger().remark(fmt::format("{} covers {}", request_.files.seal, counted(sealed_, "line")));
    if (log_->has_unfinished_line()) {
      listener_.warning(
          fmt::format("line {} of {} has no LF yet, so it is not sealed", log_->lines() + 1, file_.name()), {});
    }
  }

 private:
  const Keyring& keys() const { return job_.session().keys().ring(); }

  // Cancelling a job that follows a log asks it for one last checkpoint, so its keys must go on working.
  void open_keys() const {
    job_.open_keys(request_.keys, request_.mode, rules_.row,
                   request_.follow_every ? Session::Helpers::GoOn : Session::Helpers::StopWhenCancelled);
    const auto policy = std::make_shared<const Policy>(job_.environment(), keys(), request_.earlier_signers);
    check_mode(request_.mode, policy->trusted().algorithms(), rules_.row.classical_keys);
    job_.session().use_policy(policy);
  }

  void check_files(const std::string& log) const {
    const auto seal = status_of(request_.files.seal);
    if (Output::is_live(request_.files.seal) || (seal && !S_ISREG(seal->st_mode))) {
      throw RequestError("a seal is read as well as written, so it must be a regular file of its own");
    }
    const auto status = status_of(log);
    if (status && S_ISDIR(status->st_mode)) throw system_error("cannot read " + log, EISDIR);
    if (request_.follow_every && (log == "-" || (status && !S_ISREG(status->st_mode)))) {
      throw RequestError("only a log in a regular file can be followed", "write the stream to a file, and follow that");
    }
  }

  // Reads the seal and the log, and makes the seal ready to be added to. False if they disagree.
  bool take_over() {
    const Seal seal = read_seal(job_, output_->reader(), &rules_);
    log_.emplace(job_, file_, digest_for(seal));
    History history(seal, *log_);
    if (live_) {
      log_->read(job_.cancellation(), history.observer());
      if (!history.is_complete()) job_.cancellation().throw_if_requested();
    } else {
      log_->read_whole(history.observer());
    }
    if (!accept(seal, history)) return false;

    sealed_ = seal.size();
    if (seal.unfinished_offset) {
      output_->cut_to(*seal.unfinished_offset);
      listener_.warning(fmt::format("the last line of {} was unfinished, and has been cut off", seal.name), {});
    }
    return true;
  }

  const DigestAlgorithm& digest_for(const Seal& seal) const {
    if (seal.digest() == nullptr) return choose_digest(request_.digest, keys(), listener_);
    if (request_.digest == nullptr || request_.digest == seal.digest())
      return choose_digest(seal.digest(), keys(), listener_);
    throw RequestError(
        fmt::format("the digest of {} is {}, and a seal keeps its digest", seal.name, seal.digest()->name),
        "another digest needs another seal file");
  }

  // To a sealer, a log that has become shorter is one more that has changed.
  bool accept(const Seal& seal, const History& history) const {
    Ledger& ledger = job_.ledger();
    const auto refuse = [&](const Label& label, const Failure& failure) {
      const bool is_about_signers = failure.hint == Hint(rules_.row.mismatch_hint);
      ledger.fail_now(
          label, {Status::Invalid, failure.reason,
                  is_about_signers ? "if an earlier key of yours made it, give that key with {-p}" : failure.hint});
    };
    for (const Failure& objection : seal.objections) refuse({seal.name}, objection);
    history.for_each_range([&](const History::Range& range) {
      if (range.failure) refuse(range.label, *range.failure);
    });
    return ledger.outcome().failures() == 0;
  }

  void follow(std::chrono::duration<double> every) {
    for (bool ending = false; !ending;) {
      std::this_thread::sleep_for(time_between_looks);
      const LiveLog::State state = live_->look();
      if (state == LiveLog::State::Touched) read_again();
      if (state == LiveLog::State::Rotated) job_.ledger().remark("the log was rotated");
      ending = state == LiveLog::State::Rotated || job_.cancellation().requested();
      log_->read(never_);
      if (ending || !last_added_ || std::chrono::steady_clock::now() - *last_added_ >= every) add_checkpoint();
    }
  }

  void read_again() const {
    const uint64_t lines = log_->lines();
    if (lines == 0) return;
    LogTree again(job_, file_, *log_->root().algorithm);
    bool same = false;
    const auto compare = [&](const merkle::Subtree& subtree) {
      if (subtree.end() == lines) same = again.root() == log_->root();
    };
    again.read(never_, {{&lines, 1}, compare});
    if (!same) throw rewritten_while_followed(file_.name());
  }

  void add_checkpoint() {
    const uint64_t size = log_->lines();
    if (size == sealed_) return;
    last_added_ = std::chrono::steady_clock::now();
    if (live_) live_->check();

    Job::Timer timer(job_, Stage::Compute);
    const std::string created = format_time(request_.created.value_or(std::time(nullptr)));
    DsseEnvelope envelope = unsigned_envelope({size, log_->root(), created, request_.meta});
    Signer signer(job_.session());
    for (const KnownKey& key : keys().keys()) {
      envelope.add_signature(key.id, signer.sign_alone(key, envelope.open().text.value(), rules_.framing));
    }

    timer.next(Stage::Write);
    file_.sync();  // or a power cut could leave the log shorter than its seal
    output_->append(write_envelope(envelope).view());
    job_.ledger().pass_now(line_range(std::exchange(sealed_, size), size), &keys().keys().front());
  }

  Job& job_;
  const SealLog& request_;
  Listener& listener_;
  const CheckpointRules rules_;
  const Cancellation never_{};

  File file_;
  std::optional<LiveLog> live_;
  std::optional<LogTree> log_;
  std::optional<GrowingOutput> output_;
  uint64_t sealed_ = 0;
  std::optional<std::chrono::steady_clock::time_point> last_added_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const SealLog& request) {
  return Job::run("sign", session, settings, [&](Job& job) { SealLogJob(job, request).run(); });
}

}  // namespace pqsign
