// What every job with items runs on: its plan, its devices, its ledger, and the way in which it ends.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "engine/jobs/run/ledger.h"
#include "engine/jobs/run/plan.h"

namespace pqsign {

class Job {
 public:
  // Runs `body`, which makes the plan, calls begin() and does the work. Whether or not it throws, the outputs are then
  // put in order and the report is written. `operation` names the job there.
  static Outcome run(std::string_view operation, const Environment& environment, const JobSettings& settings,
                     const std::function<void(Job&)>& body);

  const Environment& environment() const { return environment_; }
  const Cancellation& cancellation() const { return environment_.cancellation; }
  Plan& plan() { return plan_; }
  Ledger& ledger() { return ledger_; }

  // The first call opens them.
  Devices& devices();

  // Held by a worker while it spreads one item over every core, so that such items take turns.
  std::mutex& all_cores() { return all_cores_; }

  // Those of the job's keys, which set the size of its batches.
  void set_algorithms(Algorithms algorithms) { algorithms_.assign(algorithms.begin(), algorithms.end()); }
  // The same, and results will name these keys' files. The ring must last as long as items pass.
  void set_keys(const Keyring& keys);
  size_t batch_size(const Devices::Device& device) const;

  // Ends the planning: has the plan approved, after which outputs may be written. Later calls do nothing.
  void begin();

  // Begins, and sends each page's records to the output, which appears when the job ends well.
  void write_records_to(PlannedOutput& output);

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
    ~Timer() { next(stage_); }
    void next(Stage stage);

   private:
    Job& job_;
    Stage stage_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

 private:
  Job(std::string_view operation, const Environment& environment, const JobSettings& settings);
  void attempt(const std::function<void()>& step);
  void commit_records();
  void write_report(PlannedOutput& output);
  Outcome outcome() const;

  const std::string_view operation_;
  const Environment& environment_;
  const JobSettings& settings_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::array<std::atomic<int64_t>, stage_names.size()> stage_nanoseconds_{};
  std::optional<Timer> startup_;
  Plan plan_;
  Ledger ledger_;
  std::optional<Devices> devices_;
  std::mutex all_cores_;
  std::vector<const Algorithm*> algorithms_;
  PlannedOutput* records_ = nullptr;
  std::string last_failure_;
};

}  // namespace pqsign
