#include "engine/jobs/seals/sealing.h"

#include <fmt/core.h>

#include "engine/io/rotated_logs.h"
#include "engine/jobs/run/digest_choice.h"
#include "engine/jobs/seals/seal_directory.h"
#include "engine/jobs/streams/stream.h"
#include "formats/lists/record_shapes.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// A log may have many control characters, or many bytes beyond ASCII. A raw signature has both.
bool is_binary_data(std::string_view start) {
  const auto is_control = [](unsigned char byte) {
    return byte > 0 && byte < ' ' && std::isspace(byte) == 0 && byte != '\x1b';
  };
  const size_t controls = std::ranges::count_if(start, is_control);
  const auto is_high = [](unsigned char byte) { return byte >= 0x80; };
  const size_t high = std::ranges::count_if(start, is_high);
  return controls > start.size() / 32 && high > start.size() / 4;
}

bool is_base64_signature(std::string_view start) {
  constexpr size_t shortest_signature = 3000;
  const std::string_view line = trimmed(start);
  const auto is_base64 = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '+' || byte == '/' || byte == '=';
  };
  return line.size() > shortest_signature && std::ranges::all_of(line, is_base64);
}

const char* other_kind_than_log(const OlderFile& older) {
  const std::string_view start = as_text(older.start);
  if (trimmed(start).empty()) return nullptr;
  if (begins_as_compressed(start)) return "compressed data";
  if (is_binary_data(start)) return "binary data";
  if (trimmed(start).starts_with("-----BEGIN ")) return "a key, a certificate or a signature";
  const std::string_view first_line = start.substr(0, start.find('\n'));
  if (first_line.starts_with(R"({"payloadType":)")) return "a bundle";
  if (is_base64_signature(first_line) || is_entry_for_file(first_line) || is_entry_for_line(first_line) ||
      is_signed_record(first_line))
    return "signatures";
  return nullptr;
}

// It throws, since a reason to keep the file would let --force empty it, and a log is only ever added to.
OutputKind log_kind(const std::string& path) {
  return {"the log", [path](const OlderFile& older) -> std::optional<ReasonToKeep> {
            const char* kind = other_kind_than_log(older);
            if (kind == nullptr) return std::nullopt;
            throw RefusedError(fmt::format("will not append to {}, which holds {}", path, kind),
                               "give the log another name");
          }};
}

}  // namespace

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
  const PlannedOutput* copy =
      request_.copy ? &job_.plan().add_output(*request_.copy, log_kind(*request_.copy)) : nullptr;
  job_.plan().add_keys(request_.keys);
  job_.plan().add_trust(request_.earlier_signers);
  source_ = plan_stream(job_, request_.files.log);
  log_ = request_.copy.value_or(source_);
  if (request_.copy) job_.ledger().set_input_name(log_);
  if (request_.directory) plan_history();
  return copy;
}

void Sealing::plan_history() {
  reserve_seal_names(job_.plan(), *request_.directory);
  const RotatedLogs logs(log_, request_.old_logs);
  for (const ListedLog& log : logs.series()) job_.plan().add_input(log.path, "a rotated log");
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
  job_.open_policy_with_own_keys(request_.earlier_signers, request_.mode, rules_.row);
  refuse_what_would_not_verify();
}

// No one can co-sign a checkpoint later, and one that fails the policy spoils its seal for good.
void Sealing::refuse_what_would_not_verify() const {
  Checkpoint next{.meta = request_.meta};
  if (request_.directory) next.generation = Generation{std::string(last_part(log_))};
  const std::vector<Failure> objections =
      foreseen_objections(job_.session().policy(), rules_.row, keys(), terms_of(next));
  if (objections.empty()) return;
  throw RequestError(
      "a checkpoint of this run would not verify: " + objections.front().reason,
      "it needs each signer's {--key} and each pair of {--meta} at once, and a trust file that is in force");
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

void Sealing::note_closed(const GrowingLog& log) {
  if (feeder_) sealed_.push_back({identity_of(log.file()), log.tree().bytes()});
}

void Sealing::check_fed_lines(const GrowingLog* last) {
  if (job_.ledger().outcome().failures() > 0) return;
  if (last != nullptr) note_closed(*last);
  if (feeder_->fed().were_kept() && (!request_.directory || feeder_->fed().are_among(sealed_))) return;
  job_.ledger().fail_now({log_},
                         {Status::Invalid, "lines of the stream were changed or taken out after they were written",
                          "a stream's log must be rotated by renaming it, without copytruncate"});
}

void Sealing::finish(const GrowingLog* log) {
  if (feeder_) {
    feeder_->finish();
    check_fed_lines(log);
  }
  job_.session().keys().finish();
  refuse_what_would_not_verify();  // a trust file may have expired by now
  if (log == nullptr) return;
  job_.ledger().count_bytes(log->tree().bytes());
  if (!log->tree().has_unfinished_line() || log->is_closed()) return;
  require_whole_line(*log);
  job_.environment().listener.warning(
      fmt::format("line {} of {} has no LF yet, so it is not sealed", log->tree().lines() + 1, log->file().name()), {});
}

}  // namespace pqsign
