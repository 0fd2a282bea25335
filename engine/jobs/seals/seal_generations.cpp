#include "engine/jobs/seals/seal_generations.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "engine/io/pending_file.h"
#include "engine/jobs/seals/log_search.h"
#include "engine/jobs/seals/seal_directory.h"
#include "engine/jobs/seals/seal_writer.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

class GenerationSealer {
 public:
  explicit GenerationSealer(Sealing& sealing)
      : sealing_(sealing),
        job_(sealing.job()),
        listener_(job_.environment().listener),
        request_(sealing.request()),
        directory_(*request_.directory) {}

  void run() {
    sealing_.begin();
    generation_.log = last_part(sealing_.log());
    if (!is_utf8(generation_.log)) throw RequestError("the name of the log is signed, so it must be UTF-8");
    if (request_.old_logs && is_absent(*request_.old_logs))
      listener_.warning(*request_.old_logs + " does not exist", {});
    lock_directory();
    if (!take_over()) return job_.ledger().remark("the seals were left as they were");

    while (step() == Next::Search) sealing_.cancellation().throw_if_requested();
    if (writer_) writer_->check_in_place();
    sealing_.finish(log_.get());
    if (!writer_) return;
    if (const auto doubt = failure_after_gap(*seal().last); doubt && job_.ledger().outcome().failures() == 0)
      job_.ledger().fail_now({seal().name}, *doubt);
    job_.ledger().remark(
        fmt::format("generation {} has {}", generation_.number, counted(seal().size(), "sealed line")));
  }

 private:
  enum class Next { Search, Stop };

  const Seal& seal() const { return writer_ ? writer_->seal() : no_seal_; }
  RotatedLogs list() const { return {sealing_.log(), request_.old_logs}; }

  void lock_directory() {
    std::error_code failed;
    if (std::filesystem::create_directories(directory_, failed))
      sync_directory_of(real_path(directory_).value_or(directory_));
    if (failed) throw system_error("cannot create " + directory_, failed.value());
    lock_ = File::open(directory_, O_RDONLY | O_DIRECTORY);
    if (!lock_) throw system_error("cannot use " + directory_);
    lock_against_other_runs(lock_);
  }

  void open_seal(uint64_t number) {
    const PlannedOutput*& output = planned_[number];
    if (output == nullptr) output = &SealWriter::plan(sealing_, seal_path(directory_, number));
    job_.plan().approve();
    writer_.emplace(sealing_, *output);
  }

  // Opens the newest seal that has a checkpoint. False if that cannot be trusted.
  bool take_over() {
    for (const uint64_t number : list_generations(directory_)) {
      open_seal(number);
      if (seal().is_blank()) continue;
      if (!writer_->accepts(nullptr)) return false;
      const std::optional<Generation>& found = seal().last->generation;
      if (!found || found->number != number) {
        job_.ledger().fail_now({seal().name},
                               {Status::Invalid, fmt::format("it is not the seal of generation {}", number)});
        return false;
      }
      if (found->log != generation_.log) {
        throw RequestError(fmt::format("{} holds the seals of {}, not of {}", directory_, found->log, generation_.log),
                           number == 1 && seal().last->state == Checkpoint::State::Absent
                               ? "if that name was a mistake, remove the directory, where nothing is sealed yet"
                               : "each log needs a directory of its own");
      }
      digest_ = &sealing_.digest_for(seal());
      writer_->take_over();
      generation_ = *found;
      bookmark_ = seal().last->bookmark;
      return true;
    }
    writer_.reset();
    digest_ = &sealing_.digest_for(no_seal_);
    const RotatedLogs logs = list();
    bookmark_.rotated = RotationMark::text_of(logs.mark_of_first(logs.series().size(), std::nullopt));
    for (const ListedLog& log : logs.series())
      listener_.warning(log.path + " gets no seal, since it was rotated before the first run", {});
    return true;
  }

  // Its file is made along with its first checkpoint.
  void begin_next_generation() {
    writer_->check_in_place();
    generation_.previous = link_to(seal().open_last());
    ++generation_.number;
    bookmark_ = {.rotated = seal().last->bookmark.rotated};
    writer_.reset();
  }

  // Only for the search, so its word is taken.
  Seal read_previous() const {
    const std::string path = seal_path(directory_, generation_.number - 1);
    try {
      return read_seal(job_, File::open_input(path), nullptr);
    } catch (const Error&) {
      return {path};
    }
  }

  void add(Checkpoint checkpoint) {
    if (!writer_) {
      open_seal(generation_.number);
      if (!seal().is_blank()) throw InputError(seal().name + " was written by another program");
      writer_->take_over();
    }
    checkpoint.generation = generation_;
    bookmark_.seals = identity_of(lock_);
    checkpoint.bookmark = bookmark_;
    writer_->check_in_place();
    writer_->add_if_new(std::move(checkpoint), log_.get());
  }

  void record() { add(checkpoint_of(*log_)); }

  Checkpoint unchanged_checkpoint(Checkpoint::State state) const {
    return {
        .size = seal().size(), .root = seal().last ? seal().last->root : Hasher().digest(*digest_, {}), .state = state};
  }

  Next step() {
    log_.reset();
    next_warning_.reset();
    if (seal().has_ended()) begin_next_generation();
    const RotatedLogs logs = list();
    const LogSearch search =
        search_for_log(sealing_, logs, bookmark_, identity_of(lock_), seal().size(), [&] { return read_previous(); });
    bookmark_.rotated = RotationMark::text_of(search.mark);
    if (search.candidates.empty() && search.doubtful.empty() && bookmark_.file.empty()) return await_log();

    for (const ListedLog* listed : search.candidates) {
      if (listed->packing == ListedLog::Packing::Unreadable) continue;
      File file = listed->open();
      if (!file) return Next::Search;
      log_ = read_if_sealed(sealing_, std::move(file), seal(), *digest_);
      if (log_ && listed == logs.live() && may_have_been_copied(sealing_, logs, search, seal())) {
        log_.reset();
        break;
      }
      if (log_) return seal_found(logs, *listed);
      if (const auto now = status_of(listed->path); !now || is_cut_since(*listed, *now)) return Next::Search;
    }
    if (logs == list()) end_with_gap(logs, search);
    return Next::Search;
  }

  static bool is_cut_since(const ListedLog& listed, const struct stat& now) {
    return std::cmp_less(now.st_size, listed.stamp.size);
  }

  // The seal of a generation is begun at once, so that a history that ends in a closed one is known to have been cut,
  // and a log that comes and goes before the next run is known to be new.
  Next await_log() {
    const bool has_history = generation_.previous.has_value();
    add(unchanged_checkpoint(Checkpoint::State::Absent));
    sealing_.start_following();
    if (!sealing_.is_ending()) {
      if (!has_history && !std::exchange(has_waited_, true)) listener_.info("waiting for " + sealing_.log());
      Sealing::pause();
      return Next::Search;
    }
    if (!has_history) job_.ledger().fail_now({sealing_.log()}, {Status::Missing, "it does not exist yet"});
    return Next::Stop;
  }

  // The first of the later logs may be the one that was changed. Those after it become generations, if they can be
  // read.
  void end_with_gap(const RotatedLogs& logs, const LogSearch& search) {
    if (const std::string directory(directory_part(sealing_.log())); !directory.empty() && is_absent(directory)) {
      throw InputError(fmt::format("there is no directory {}, so the seals were left as they were", directory),
                       "check the log's path; if the directory has been lost, make it again");
    }
    std::vector<const ListedLog*> left_out = search.later;
    while (left_out.size() > 1 && left_out.back()->packing != ListedLog::Packing::Unreadable) left_out.pop_back();
    const size_t passed = left_out.empty() ? logs.series().size() : left_out.back() - logs.series().data() + 1;
    bookmark_.rotated = RotationMark::text_of(logs.mark_of_first(passed, search.mark));
    left_out.insert(left_out.end(), search.doubtful.begin(), search.doubtful.end());
    for (const ListedLog* log : left_out) {
      listener_.warning(log->path + " gets no seal, since nothing shows that it is as it was written", {});
    }
    add(unchanged_checkpoint(Checkpoint::State::Gap));
    job_.ledger().fail_now({seal().name}, gap_failure(*seal().last));
  }

  Next seal_found(const RotatedLogs& logs, const ListedLog& listed) {
    const bool is_live = &listed == logs.live();
    if (!is_live && logs.live() != nullptr && logs.live()->identity == bookmark_.file &&
        !std::exchange(has_seen_copy_, true)) {
      listener_.warning(sealing_.log() + " was rotated by copying, which loses any line that is written meanwhile",
                        "rotate it by renaming it, without copytruncate");
    }
    bookmark_.file = listed.identity;
    is_vetted_ = !is_live || seal().size() > 0;
    known_copies_ = count_possible_copies(logs, RotationMark::parse(bookmark_.rotated));
    const auto place = std::ranges::find(logs.series(), listed.path, &ListedLog::path);
    is_superseded_ = logs.series().end() - place > 1;
    sealing_.start_following();
    Next next = Next::Stop;
    with_last_checkpoint([&] { next = seal_while_it_grows(); },
                         [&] {
                           if (is_vetted_) record();
                         });
    return next;
  }

  // False if the log has done anything but grow.
  bool read_on() {
    try {
      log_->read_on(sealing_.cancellation());
      return !log_->was_touched();
    } catch (const InputError&) {
      return false;
    }
  }

  // A log that is copied and truncated before any of it was read looks as if it had only grown. So the first lines are
  // not sealed, and no run ends, without a look for such a copy.
  bool vet() {
    if (is_vetted_) return true;
    if (has_new_copy(list())) return false;
    is_vetted_ = log_->prefix().lines > 0;
    return true;
  }

  bool has_new_copy(const RotatedLogs& logs) const {
    return count_possible_copies(logs, RotationMark::parse(bookmark_.rotated)) > known_copies_;
  }

  // Nor does the truncation show if the new lines begin as those that were read.
  bool was_copied() const {
    const RotatedLogs logs = list();
    return logs.live() != nullptr && logs.live()->identity == bookmark_.file && has_new_copy(logs);
  }

  Next seal_while_it_grows() {
    std::optional<std::chrono::steady_clock::time_point> ending_since;
    for (bool is_first = true;; is_first = false, Sealing::pause()) {
      const bool is_ending = sealing_.is_ending();
      const bool is_live = is_at(log_->file(), sealing_.log());
      const bool is_finished = !is_live && has_finished();
      const uint64_t bytes = log_->tree().bytes();
      const bool has_only_grown = read_on();
      if ((is_first || is_ending || !is_live || log_->prefix().lines > 0) && !vet()) return Next::Search;
      if (is_finished && has_only_grown && log_->tree().bytes() == bytes) return close();
      if (is_first || !has_only_grown || (is_ending && is_live) || sealing_.is_due()) {
        const bool has_news = is_ending || log_->prefix().lines > seal().size();
        if (has_only_grown && has_news && was_copied()) return Next::Search;
        record();
      }
      sealing_.cancellation().throw_if_requested();
      if (!has_only_grown) return Next::Search;
      writer_->check_in_place();
      if (!is_live) note_lingering();
      if (!is_ending) continue;

      if (is_live) return log_->is_unchanged() && is_at(log_->file(), sealing_.log()) ? Next::Stop : Next::Search;
      const auto now = std::chrono::steady_clock::now();
      if (!ending_since) ending_since = now;
      if (now - *ending_since > request_.linger + std::chrono::seconds(1)) return leave_open();
    }
  }

  void note_lingering() {
    const auto now = std::chrono::steady_clock::now();
    if (!next_warning_) next_warning_ = now + std::chrono::minutes(1);
    if (now < *next_warning_ + request_.linger) return;
    next_warning_ = now + std::chrono::hours(1);
    listener_.warning(
        fmt::format("the log before {} still has a writer, so the new one is not sealed yet", sealing_.log()),
        "have the writer reopen its log after each rotation");
  }

  bool has_finished() const {
    if (has_gzip_name(log_->file().name()) || (is_superseded_ && log_->has_no_writer())) return true;
    const auto live = status_of(sealing_.log());
    return log_->is_finished(request_.linger, is_superseded_ || log_->is_removed() || (live && live->st_size > 0));
  }

  // A log that has been removed or changed is searched for, since a compressed copy of it may be whole. So is one
  // under a name that no rotation gives, as an editor's backup is.
  Next close() {
    const bool is_intact = log_->is_unchanged();
    sealing_.cancellation().throw_if_requested();
    const RotatedLogs logs = list();
    const bool is_rotated =
        log_->is_removed() ? has_unreadable_copy(logs, *log_) : logs.find(bookmark_.file) != nullptr;
    if (!is_intact || !is_rotated) {
      record();
      return Next::Search;
    }
    const RotationMark mark =
        RotationMark::after(RotationMark::parse(bookmark_.rotated), stamp_of(log_->file().status()));
    Checkpoint checkpoint = closing_checkpoint(*log_);
    is_vetted_ = false;  // from here on there is nothing to record but this
    bookmark_.rotated = RotationMark::text_of(mark);
    add(std::move(checkpoint));
    sealing_.note_closed(*log_);
    job_.ledger().count_bytes(log_->tree().bytes());
    listener_.info(fmt::format("closed generation {}, with {}", generation_.number, counted(seal().size(), "line")));
    return Next::Search;
  }

  Next leave_open() {
    record();
    if (!log_->is_unchanged()) return Next::Search;
    job_.ledger().fail_now({sealing_.log()},
                           {Status::Missing, "it is not sealed yet, since the log before it still has a writer",
                            "have the writer reopen its log after each rotation; the next run goes on from here"});
    return Next::Stop;
  }

  Sealing& sealing_;
  Job& job_;
  Listener& listener_;
  const SealLog& request_;
  const std::string& directory_;
  const Seal no_seal_;
  File lock_;
  std::map<uint64_t, const PlannedOutput*> planned_;  // by generation
  const DigestAlgorithm* digest_ = nullptr;
  bool has_waited_ = false;
  bool has_seen_copy_ = false;

  // Of the newest generation.
  Generation generation_;
  Checkpoint::Bookmark bookmark_;
  std::optional<SealWriter> writer_;  // once it has a file
  std::unique_ptr<GrowingLog> log_;   // once that is found
  bool is_vetted_ = false;            // what has been read of it is known to be this generation's
  size_t known_copies_ = 0;           // possible ones, when it was found
  bool is_superseded_ = false;        // another log has been rotated after it
  std::optional<std::chrono::steady_clock::time_point> next_warning_;  // that it is rotated, and still has a writer
};

}  // namespace

void seal_generations(Sealing& sealing) { GenerationSealer(sealing).run(); }

}  // namespace pqsign
