#include "engine/jobs/seals/seal_log.h"

#include <fmt/core.h>

#include "engine/jobs/seals/log_search.h"
#include "engine/jobs/seals/seal_generations.h"
#include "engine/jobs/seals/seal_writer.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// The job of --seal, which has one file for one log.
class OneSeal {
 public:
  explicit OneSeal(Sealing& sealing) : sealing_(sealing), job_(sealing.job()), request_(sealing.request()) {}

  void run() {
    const std::string& path = request_.files.seal;
    const PlannedOutput& output = SealWriter::plan(sealing_, path);
    if (const auto seal = status_of(path); Output::is_live(path) || (seal && !S_ISREG(seal->st_mode))) {
      throw RequestError("a seal is read as well as written, so it must be a regular file of its own");
    }
    sealing_.begin();
    File file = open_log();
    writer_.emplace(sealing_, output);
    if (!take_over(std::move(file))) return job_.ledger().remark("the seal was left as it was");

    sealing_.start_following();
    if (request_.follow_every) {
      with_last_checkpoint([&] { follow(); }, [&] { record(); });
    } else {
      if (!job_.cancellation().requested()) log_->check_at_end();
      sealing_.require_whole_line(*log_);
      record();
      job_.cancellation().throw_if_requested();
    }
    confirm();
    sealing_.finish(&*log_);
    job_.ledger().remark(fmt::format("{} covers {}", path, counted(writer_->seal().size(), "line")));
  }

 private:
  File open_log() const {
    if (request_.follow_every && is_absent(sealing_.log())) {
      job_.environment().listener.info("waiting for " + sealing_.log());
      for (; is_absent(sealing_.log()); Sealing::pause()) job_.cancellation().throw_if_requested();
    }
    return File::open_input(sealing_.log(), &job_.cancellation());
  }

  // Reads the log, and makes the seal ready to be added to. False if they disagree.
  bool take_over(File file) {
    const Seal& seal = writer_->seal();
    if (seal.last && seal.last->generation) {
      throw RequestError(fmt::format("{} is a generation of {}", seal.name, seal.last->generation->log),
                         "give its directory with {--seal-dir}");
    }
    log_.emplace(job_, std::move(file), sealing_.digest_for(seal));
    History history(seal, log_->tree());
    log_->read_on(job_.cancellation(), &history);
    if (!history.is_complete() || seal.has_ended()) job_.cancellation().throw_if_requested();
    if (seal.has_ended()) {
      log_->close();
      history.see_end();
    }
    if (!writer_->accepts(&history)) return false;
    if (seal.has_ended() && request_.follow_every)
      throw RefusedError(seal.name + " is closed, so its log cannot be followed");
    writer_->take_over();
    return true;
  }

  void record() { writer_->add_if_new(checkpoint_of(*log_), &*log_); }

  void follow() {
    for (record();; Sealing::pause()) {
      const bool is_ending = sealing_.is_ending();
      is_rotated_ = !is_at(log_->file(), sealing_.log());
      if (is_rotated_) sealing_.stop_feeding();
      log_->look();
      const bool is_finished = is_rotated_ && log_->is_finished(request_.linger, true);
      log_->read_on(sealing_.cancellation());
      if (log_->was_touched() && !log_->is_unchanged()) throw rewritten_while_followed(sealing_.log());
      if (is_finished && log_->tree().has_unfinished_line()) return writer_->add(closing_checkpoint(*log_), &*log_);
      if (is_finished || is_ending) return record();
      if (sealing_.is_due()) record();
      writer_->check_undisturbed();
    }
  }

  // Success is to mean that the log and the seal verify now.
  void confirm() {
    if (!log_->is_unchanged()) throw rewritten_while_followed(log_->file().name());
    writer_->check_undisturbed();
    if (!is_rotated_) {
      if (log_->is_named_file() && !is_at(log_->file(), sealing_.log())) throw changed_while_read(sealing_.log());
      return writer_->check_in_place();
    }
    if (log_->is_removed() && !has_packed_copy(sealing_, *log_, writer_->seal())) {
      throw InputError(sealing_.log() + " was removed or replaced while it was followed",
                       "rotate a log by renaming it");
    }
    if (request_.copy)
      throw InputError(*request_.copy + " was rotated before the stream ended", "{--seal-dir} outlasts rotations");
    job_.ledger().remark("the log was rotated");
  }

  Sealing& sealing_;
  Job& job_;
  const SealLog& request_;
  std::optional<SealWriter> writer_;
  std::optional<GrowingLog> log_;
  bool is_rotated_ = false;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const SealLog& request) {
  return Job::run("sign", session, settings, [&](Job& job) {
    Sealing sealing(job, request);
    request.directory ? seal_generations(sealing) : OneSeal(sealing).run();
  });
}

}  // namespace pqsign
