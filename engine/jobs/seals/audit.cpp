#include "engine/jobs/seals/audit.h"

#include <fmt/core.h>

#include "engine/jobs/files/file_list.h"
#include "engine/jobs/seals/log_fit.h"
#include "engine/jobs/seals/seal_directory.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

constexpr const char* deleted_generation_hint =
    "{--ignore-missing} {--since} WHEN excuses those that were closed before WHEN";

class Audit {
 public:
  Audit(Job& job, const AuditLogs& request)
      : job_(job), ledger_(job.ledger()), request_(request), rules_(job.environment(), request.mode) {}

  void run() {
    plan();
    job_.open_policy(request_.trust, request_.mode, rules_.row);
    job_.begin();

    // The seals are read first, so that a log that is being sealed meanwhile is never behind them.
    read_seals();
    if (seals_.empty()) return ledger_.fail_now({request_.directory}, {Status::Missing, "it holds no seal"});
    for (Log& log : logs_) read(log);
    pair();

    const auto objected = std::ranges::find_if(seals_, [](const Seal& seal) { return !seal.objections.empty(); });
    const Seal& judged = objected != seals_.end() ? *objected : seals_.front();
    if (judged.last) ledger_.enter_policy(judged.name, judged.objections, Ledger::Items::Follow);
    for (size_t seal = seals_.size(); seal-- > 0;) {
      report_deleted_seals_before(seal);
      report_generation(seal);
    }
    for (const Log& log : logs_) {
      if (!log.is_paired) ledger_.fail_now({log.name}, log.unread.value_or(failure_of_spare(log)));
    }
  }

 private:
  struct Log {
    std::string name;
    std::string path;
    LogFits fits;
    std::optional<Failure> unread;
    bool is_paired = false;
  };

  void plan() {
    reserve_seal_names(job_.plan(), request_.directory);
    numbers_ = list_generations(request_.directory);
    for (const uint64_t number : numbers_) job_.plan().add_input(seal_path(request_.directory, number), "a seal");
    job_.plan().add_trust(request_.trust);
    for (const std::string& name : request_.logs) {
      logs_.push_back({input_name(name), find_from_either(name, request_.root)});
      job_.plan().add_named_item(logs_.back().path);
    }
    job_.plan().refuse_clashes();
  }

  // A file without any checkpoint is what a sealer leaves that is killed as it begins a generation.
  void read_seals() {
    for (const uint64_t number : std::exchange(numbers_, {})) {
      const bool has_successor = !seals_.empty() && numbers_.back() == number + 1;
      const Generation* successor = has_successor ? generation_of(seals_.size() - 1) : nullptr;
      Seal seal = read_one(seal_path(request_.directory, number), successor);
      if (seal.is_blank()) continue;
      seals_.push_back(std::move(seal));
      numbers_.push_back(number);
    }
    log_of_.resize(seals_.size());
  }

  Seal read_one(const std::string& path, const Generation* successor) const {
    try {
      return read_seal(job_, File::open_input(path, &job_.cancellation()), &rules_, successor);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Input) throw;
      return {.name = path, .bad = {{0, {{Status::Invalid, error.what()}}}}};
    }
  }

  // Null unless a trusted key has said that the seal is of the generation whose name it has.
  const Generation* generation_of(size_t seal) const {
    const std::optional<Checkpoint>& last = seals_[seal].last;
    return last && last->generation && last->generation->number == numbers_[seal] ? &*last->generation : nullptr;
  }

  // The newest that has a good checkpoint, or null.
  const Seal* newest_signed() const {
    const auto found = std::ranges::find_if(seals_, [](const Seal& seal) { return seal.last.has_value(); });
    return found == seals_.end() ? nullptr : &*found;
  }

  void read(Log& log) const {
    const DigestAlgorithm& digest = newest_signed() != nullptr ? *newest_signed()->digest() : *find_digest("sha256");
    if (is_absent(log.path)) return void(log.unread = {Status::Missing, "the file is missing"});
    try {
      log.fits = fit_log(job_, File::open_input(log.path, &job_.cancellation()), seals_, digest);
      ledger_.count_bytes(log.fits.bytes);
    } catch (const Error& error) {
      log.unread = Failure::of(error);
    }
  }

  bool is_excusable(const std::string& ended) const {
    const std::optional<int64_t> time = parse_time(ended);
    return request_.since && time && *time < *request_.since;
  }
  bool is_excusable(const Seal& seal) const { return seal.is_closed() && is_excusable(seal.last->created); }

  // Logs may be alike, as empty ones are, and the log of an open seal need only begin well. So the surest claims go
  // first.
  void pair() {
    const auto claim = [&](const auto& wants) {
      for (size_t seal = 0; seal < seals_.size(); ++seal) {
        for (auto log = logs_.begin(); log != logs_.end() && log_of_[seal] == nullptr; ++log) {
          if (log->is_paired || !wants(seal, *log)) continue;
          log->is_paired = true;
          log_of_[seal] = &*log;
        }
      }
    };
    const auto is_exact = [&](size_t seal, const Log& log) {
      return log.fits.is_log_of(seal) && log.fits.lines == seals_[seal].size();
    };
    const auto resembles = [](size_t seal, const Log& log) {
      return log.fits.fit_of(seal) != nullptr && log.fits.fit_of(seal)->agreed_lines > 0;
    };
    claim([&](size_t seal, const Log& log) {
      return seal == 0 && !seals_[0].has_ended() && has_live_name(log) && log.fits.is_log_of(0);
    });
    claim([&](size_t seal, const Log& log) {
      return seals_[seal].is_closed() && !is_excusable(seals_[seal]) && is_exact(seal, log);
    });
    claim([&](size_t seal, const Log& log) { return seals_[seal].is_closed() && is_exact(seal, log); });
    claim(is_exact);
    // Every log begins as an empty one does, and the newest generation must not hide a damaged log as its tail.
    claim([&](size_t seal, const Log& log) { return seal == 0 && seals_[0].size() > 0 && log.fits.is_log_of(0); });
    claim(resembles);
  }

  bool has_live_name(const Log& log) const {
    return generation_of(0) != nullptr && last_part(log.path) == generation_of(0)->log;
  }

  bool awaits_log(size_t seal) const {
    return seals_[seal].last && seals_[seal].last->state == Checkpoint::State::Absent;
  }

  // What is wrong with the seal, whatever its log holds.
  std::optional<Failure> fault_of(size_t index) const {
    const Seal& seal = seals_[index];
    if (!seal.bad.empty()) return seal.bad.begin()->second.failure();
    const Generation* generation = generation_of(index);
    const auto invalid = [](std::string reason) { return Failure{Status::Invalid, std::move(reason)}; };
    if (generation == nullptr) {
      const std::optional<Generation>& own = seal.last->generation;
      return invalid(own ? fmt::format("its seal is that of generation {}", own->number)
                         : "its seal is of no generation");
    }
    const std::optional<Generation>& newest = newest_signed()->last->generation;
    if (newest && newest->log != generation->log) {
      return invalid(fmt::format("it is of the log '{}', not '{}'", generation->log, newest->log));
    }
    if (index > 0 && !seal.has_ended()) return invalid("it was never closed, and only the newest may be open");
    const Generation* next =
        index > 0 && numbers_[index - 1] == numbers_[index] + 1 ? generation_of(index - 1) : nullptr;
    if (next != nullptr && next->previous != link_to(seal.open_last())) {
      return invalid("the chain is broken: the next generation follows another seal");
    }
    if (seal.has_ended() && !seal.is_closed()) return gap_failure(*seal.last);
    if (std::optional<Failure> doubt = failure_after_gap(*seal.last)) return doubt;
    if (seal.unfinished_offset) return unfinished_seal_failure();
    return std::nullopt;
  }

  void report_deleted_seals_before(size_t seal) const {
    const uint64_t first = seal + 1 < seals_.size() ? numbers_[seal + 1] + 1 : 1;
    const uint64_t last = numbers_[seal] - 1;
    if (first > last || generation_of(seal) == nullptr) return;
    const std::string& ended = generation_of(seal)->previous->created;
    if (is_excusable(ended)) {
      for (uint64_t number = first; number <= last; ++number) ledger_.excuse(Status::Missing, {}, false);
      return;
    }
    const std::string which =
        first == last ? fmt::format("generation {}, which ended at {}, has no seal", last, ended)
                      : fmt::format("generations {} to {}, which ended by {}, have no seals", first, last, ended);
    ledger_.fail_now({seal_path(request_.directory, first)}, {Status::Missing, which, deleted_generation_hint});
  }

  void report_generation(size_t index) const {
    const Seal& seal = seals_[index];
    const Log* log = log_of_[index];
    if (std::optional<Failure> failure = failure_of(index)) {
      failure->reason = fmt::format("generation {}: {}", numbers_[index], failure->reason);
      ledger_.fail_now({log != nullptr ? log->name : seal.name}, *failure);
    } else if (log != nullptr) {
      report_sound(index, *log);
    } else if (!awaits_log(index)) {
      ledger_.excuse(Status::Missing, {}, false);
    }
    if (index == 0 && seal.has_ended() && generation_of(index) != nullptr) {
      ledger_.fail_now(
          {seal_path(request_.directory, numbers_[index] + 1)},
          {Status::Missing, fmt::format("generation {} has ended, and the next has no seal", numbers_[index]),
           "it was deleted, or the sealer was stopped before it could begin it"});
    }
  }

  std::optional<Failure> failure_of(size_t index) const {
    if (std::optional<Failure> fault = fault_of(index)) return fault;
    const Seal& seal = seals_[index];
    const Log* log = log_of_[index];
    if (log == nullptr) {
      if (awaits_log(index) || is_excusable(seal)) return std::nullopt;
      return Failure{Status::Missing,
                     fmt::format("none of the logs holds its {}, sealed from {} to {}", counted(seal.size(), "line"),
                                 seal.began, seal.last->created),
                     seal.is_closed() ? deleted_generation_hint : ""};
    }
    if (const std::optional<Failure>& misfit = log->fits.fit_of(index)->failure) return misfit;
    if (log->fits.lines == seal.size() || request_.allow_unsealed) return std::nullopt;
    return Failure{Status::Extra, fmt::format("lines {} to {} are not sealed yet", seal.size() + 1, log->fits.lines),
                   "seal the log again, or leave those lines unchecked with {--allow-extra}"};
  }

  void report_sound(size_t index, const Log& log) const {
    const Seal& seal = seals_[index];
    const SealedPeriod period{generation_of(index)->log, numbers_[index], seal.size(), seal.began,
                              seal.last->created,        seal.is_closed()};
    if (log.fits.lines > seal.size()) ledger_.excuse_extra_lines(log.fits.lines - seal.size());
    if (ledger_.outcome().policy_met != false) ledger_.credit({.names = seal.last_names});
    ledger_.pass_now({log.name}, seal.checkpoints.back().key, period);
    if (ledger_.outcome().policy_met == false) return;
    job_.environment().listener.info(fmt::format("{}: generation {} of {}, {}, sealed from {} to {}{}", log.name,
                                                 period.generation, period.log, counted(period.lines, "line"),
                                                 period.from, period.to, period.is_closed ? "" : ", still open"));
  }

  Failure failure_of_spare(const Log& log) const {
    for (const LogFits::Fit& fit : log.fits.fits) {
      if (fit.failure || log_of_[fit.seal] == nullptr) continue;
      const LogFits& paired = log_of_[fit.seal]->fits;
      const bool has_same_tail = log.fits.lines == paired.lines && log.fits.bytes == paired.bytes;
      if (log.fits.lines != seals_[fit.seal].size() && !has_same_tail) continue;
      return {Status::Invalid, fmt::format("it repeats {}, and has no generation of its own", log_of_[fit.seal]->name)};
    }
    return unsealed_log_failure(log.fits);
  }

  Job& job_;
  Ledger& ledger_;
  const AuditLogs& request_;
  const CheckpointRules rules_;
  std::vector<Log> logs_;

  // For each generation that has a seal, the newest first.
  std::vector<uint64_t> numbers_;
  std::vector<Seal> seals_;
  std::vector<const Log*> log_of_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const AuditLogs& request) {
  return Job::run("verify", session, settings, [&](Job& job) { Audit(job, request).run(); });
}

}  // namespace pqsign
