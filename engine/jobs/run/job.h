// What every job with items runs on: its session, its plan, its ledger, and the way in which it ends.
//
// Each such job is a struct with a run(), which never throws: the listener hears of each failure, and the outcome
// counts it. The struct must be one that its request (engine/jobs/requests) would let through.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "engine/jobs/run/ledger.h"
#include "engine/jobs/run/plan.h"
#include "engine/session/session.h"

namespace pqsign {

struct JobSettings {
  VerdictReader& verdicts;
  OptionalPath report;  // JSON, or Markdown if the name ends in .md
  bool force = false;   // lets an output replace a file of another kind
};

class Job {
 public:
  // Runs `body`, which makes the plan, calls begin() and does the work. Whether or not it throws, the outputs are then
  // put in order and the report is written. `operation` names the job there.
  static Outcome run(std::string_view operation, Session& session, const JobSettings& settings,
                     const std::function<void(Job&)>& body);

  Session& session() { return session_; }
  const Environment& environment() const { return environment_; }
  const Cancellation& cancellation() const { return environment_.cancellation; }
  Plan& plan() { return plan_; }
  Ledger& ledger() { return ledger_; }

  Devices& devices() { return session_.devices(); }

  // Held by a worker while it spreads one item over every core, so that such items take turns.
  std::mutex& all_cores() { return all_cores_; }

  // Those of the job's keys, which set the size of its batches.
  void set_algorithms(Algorithms algorithms) { algorithms_.assign(algorithms.begin(), algorithms.end()); }

  // These give the session what the job signs or verifies with, and throw Error unless each key has the mode.
  const Keyring& open_keys(const SigningKeySources& sources, const Mode& mode, const Envelope& envelope,
                           Session::Helpers helpers = Session::Helpers::StopWhenCancelled);
  // Returns the keys that were given to be trusted, for a format to prepare with. Some of them may be revoked.
  const Keyring& open_policy(const Trust& trust, const Mode& mode, const Envelope& envelope);

  // The same for a job that has opened its keys, and trusts them besides. Throws Error if one of them is revoked.
  const Keyring& open_policy_with_own_keys(const Trust& others, const Mode& mode, const Envelope& envelope);

  size_t batch_size(const Devices::Device& device) const;

  // Ends the planning: has the plan approved, after which outputs may be written. Later calls do nothing.
  void begin();

  // Begins, and sends each page's records to the output, which appears when the job ends well.
  // If an item has failed, it takes an older file's place only if it has `Everything` that the item had there.
  enum class Records { OfThisRun, Everything };
  void write_records_to(PlannedOutput& output, Records records = Records::OfThisRun);

  // It does so by itself once the body has returned. A body calls it first if the output's kind cannot outlive that.
  void commit_records();

  // Notes a failure in the ledger and, in place of the item's record, in the output of records.
  void failed(Page& page, const Label& label, const Failure& failure) const;

  // Writes a page out and empties it. One thread at a time, in the items' order.
  void deliver(Page& page, std::optional<double> fraction_done = std::nullopt);

  // Counts the time from its making, or from the last next(), towards a stage.
  class Timer {
   public:
    Timer(Job& job, Stage stage) : job_(job), stage_(stage) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();
    void next(Stage stage);

   private:
    Job& job_;
    Stage stage_;
    std::array<int64_t, stage_names.size()> nanoseconds_{};  // kept here, since threads would queue for the totals
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

 private:
  Job(std::string_view operation, Session& session, const JobSettings& settings);
  void attempt(const std::function<void()>& step);
  void abandon_records();
  void write_report(PlannedOutput& output);
  Outcome outcome() const;

  std::vector<Report::Device> device_usage() const;

  const std::string_view operation_;
  Session& session_;
  const Environment& environment_;
  const JobSettings& settings_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::array<std::atomic<int64_t>, stage_names.size()> stage_nanoseconds_{};
  std::optional<Timer> startup_;
  Plan plan_;
  Ledger ledger_;
  std::vector<Devices::Usage> earlier_usage_;  // of the session
  std::mutex all_cores_;
  std::vector<const Algorithm*> algorithms_;
  PlannedOutput* records_ = nullptr;
  Records records_hold_ = Records::OfThisRun;
  std::string last_failure_;
};

}  // namespace pqsign
