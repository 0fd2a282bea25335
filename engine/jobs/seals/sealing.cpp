#include "engine/jobs/seals/sealing.h"

#include <fmt/core.h>

#include "engine/jobs/run/digest_choice.h"
#include "engine/jobs/streams/stream.h"

namespace pqsign {

Sealing::Sealing(Job& job, const SealLog& request)
    : job_(job), request_(request), rules_(job.environment(), request.mode) {}

void Sealing::begin() {
  const PlannedOutput* copy = plan();
  check_log();
  open_keys();
  job_.ledger().allow_empty();
  job_.begin();
  if (copy == nullptr) return;
  feeder_.emplace(File::open_input(source_, &job_.cancellation()), *copy, request_.directory.has_value(),
                  job_.cancellation());
}

// Gives the log, if it is an output.
const PlannedOutput* Sealing::plan() {
  const auto is_any_text = [](const OlderFile& /*older*/) { return std::optional<ReasonToKeep>(); };
  const PlannedOutput* copy =
      request_.copy ? &job_.plan().add_output(*request_.copy, {"the log", is_any_text}) : nullptr;
  job_.plan().add_keys(request_.keys);
  job_.plan().add_trust(request_.earlier_signers);
  source_ = plan_stream(job_, request_.files.log);
  log_ = request_.copy.value_or(source_);
  if (request_.copy) job_.ledger().set_input_name(log_);
  return copy;
}

void Sealing::check_log() const {
  const auto status = status_of(log_);
  if (status && S_ISDIR(status->st_mode)) throw system_error("cannot read " + log_, EISDIR);
  if (!request_.follow_every && !request_.directory) return;
  if (log_ == "-" || (status && !S_ISREG(status->st_mode)) || (request_.copy && Output::is_live(log_))) {
    throw RequestError("only a log in a regular file can be followed, or be rotated",
                       "{--follow} {-o} LOG appends a stream to LOG, and seals that");
  }
  if (has_gzip_name(log_))
    throw RequestError(log_ + " is compressed, so it cannot grow", "give the log that is being written");
}

// What cannot be read again gets a last checkpoint when the job is cancelled, so its keys must go on working.
void Sealing::open_keys() const {
  const auto status = status_of(log_ == "-" ? "/dev/stdin" : log_);
  const bool goes_on = request_.follow_every || (status && !S_ISREG(status->st_mode));
  job_.open_keys(request_.keys, request_.mode, rules_.row,
                 goes_on ? Session::Helpers::GoOn : Session::Helpers::StopWhenCancelled);
  const auto policy = std::make_shared<const Policy>(job_.environment(), keys(), request_.earlier_signers);
  check_mode(request_.mode, policy->trusted().algorithms(), rules_.row.classical_keys);
  for (const KnownKey& key : keys().keys()) {
    if (policy->revocation(key.id)) throw KeyError(fmt::format("the signing key {} is revoked", key.source));
  }
  job_.session().use_policy(policy);
}

const DigestAlgorithm& Sealing::digest_for(const Seal& seal) const {
  const DigestAlgorithm* own = seal.digest();
  if (own != nullptr && request_.digest != nullptr && request_.digest != own) {
    throw RequestError(
        fmt::format("the digest of {} is {}, and a seal keeps its digest", seal.name, own->name),
        request_.directory ? "another digest needs another directory" : "another digest needs another seal file");
  }
  return choose_digest(own != nullptr ? own : request_.digest, keys(), job_.environment().listener);
}

void Sealing::start_following() {
  if (!request_.follow_every || std::exchange(is_following_, true)) return;
  if (feeder_) feeder_->start();
}

bool Sealing::is_ending() const {
  if (!request_.follow_every) return true;
  return feeder_ ? feeder_->has_ended() : job_.cancellation().requested();
}

void Sealing::stop_feeding() {
  if (feeder_) feeder_->stop();
}

void Sealing::pause() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

bool Sealing::is_due() const {
  if (!request_.follow_every) return false;
  return !last_checkpoint_ || std::chrono::steady_clock::now() - *last_checkpoint_ >= *request_.follow_every;
}

void Sealing::require_whole_line(const GrowingLog& log) const {
  if (log.tree().lines() > 0 || !log.tree().has_unfinished_line() || log.is_closed()) return;
  throw InputError(log.file().name() + " has no whole line, so none of it can be sealed",
                   "each line must end in an LF");
}

void Sealing::finish(const GrowingLog* log) {
  if (feeder_) feeder_->finish();
  job_.session().keys().finish();
  if (log == nullptr) return;
  job_.ledger().count_bytes(log->tree().bytes());
  if (!log->tree().has_unfinished_line() || log->is_closed()) return;
  require_whole_line(*log);
  job_.environment().listener.warning(
      fmt::format("line {} of {} has no LF yet, so it is not sealed", log->tree().lines() + 1, log->file().name()), {});
}

}  // namespace pqsign
