// What a run of the sealer has and does, whether it keeps one seal or a directory of them.
#pragma once

#include "engine/jobs/seals/growing_log.h"
#include "engine/jobs/seals/log_feeder.h"
#include "engine/jobs/seals/seal_file.h"
#include "engine/jobs/seals/seal_log.h"

namespace pqsign {

class Sealing {
 public:
  Sealing(Job& job, const SealLog& request);

  Job& job() const { return job_; }
  const SealLog& request() const { return request_; }
  const CheckpointRules& rules() const { return rules_; }
  const Keyring& keys() const { return job_.session().keys().ring(); }

  // Plans all but the seals, opens the keys, and begins the job.
  void begin();
  const std::string& log() const { return log_; }

  // That of the seal, if it has one. Throws Error if the request names another.
  const DigestAlgorithm& digest_for(const Seal& seal) const;

  // Once what is there has been checked. From here on, cancelling a job that follows asks it for a last checkpoint.
  void start_following();
  const Cancellation& cancellation() const { return is_following_ ? never_ : job_.cancellation(); }

  // Whether the run is to end once all that has been written is sealed. One that does not follow always is.
  bool is_ending() const;
  void stop_feeding();

  static void pause();

  // Whether new lines have waited long enough.
  bool is_due() const;
  void note_checkpoint() { last_checkpoint_ = std::chrono::steady_clock::now(); }

  // Throws Error if the log has bytes, but no LF.
  void require_whole_line(const GrowingLog& log) const;

  void note_closed(const GrowingLog& log);

  // Throws Error if the stream or a key helper did not end well. `log` is the last one, which may be still growing.
  void finish(const GrowingLog* log);

 private:
  const PlannedOutput* plan();
  void plan_history();
  void check_log() const;
  void check_fed_lines(const GrowingLog* last);
  void open_keys() const;
  void refuse_what_would_not_verify() const;

  Job& job_;
  const SealLog& request_;
  const CheckpointRules rules_;
  const Cancellation never_{};
  std::string source_;
  std::string log_;
  std::optional<LogFeeder> feeder_;
  std::vector<WholeLog> sealed_;  // while there is a feeder
  bool is_following_ = false;
  std::optional<std::chrono::steady_clock::time_point> last_checkpoint_;
};

}  // namespace pqsign
