// What sign, verify and kem have in common: devices, guards, the tally, progress, the report and the exit status.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/guard.h"
#include "cli/output.h"
#include "engine/device/batcher.h"
#include "formats/lists/record.h"
#include "formats/reports/report.h"

namespace pqsign {

// What the work on one chunk produced.
struct Results {
  TextBuffer signatures;  // for the job's output of records, which for kem are secrets
  TextBuffer verdicts;    // for standard output
  std::vector<Failure> complaints;
  std::array<uint64_t, status_names.size()> counts{};
  uint64_t bytes = 0;
};

class Job {
 public:
  enum class Kind { Sign, Verify, Encaps, Decaps };

  // Runs `body`, then writes the summary and the report, whether it succeeded or not.
  static ExitStatus run(Kind kind, const JobOptions& options, const std::function<void(Job&)>& body);

  const JobOptions& options() const { return options_; }
  bool signing() const { return kind_ == Kind::Sign; }
  Guard& guard() { return guard_; }
  Devices& devices() { return *devices_; }

  void set_algorithm(std::string names) { algorithm_ = std::move(names); }
  // An empty job fails, unless it is an empty stream to sign or decapsulate, or an empty shard of a larger job.
  void allow_empty() { may_be_empty_ = true; }
  void add_to_summary(const std::string& text) { summary_ += text; }

  // Ends the start-up. From here on an interrupt is caught, so that outputs are left in order.
  void begin();

  // Sends each item's result, or its error record, to `path`, which appears when the job ends well.
  void write_records_to(const std::string& path, Output::Readers readers = Output::Readers::Usual);

  // These note one item's outcome. Any thread may call them, each with its own Results.
  void passed(Results& results, const Label& label, std::string_view key_id) const;
  void failed(Results& results, const Label& label, const Failure& failure) const;

  // Writes results out and empties them; one thread at a time, in input order.
  void deliver(Results& results, std::optional<double> fraction_done = std::nullopt);
  void fail_now(const Label& label, const Failure& failure);

  uint64_t count(Status status) const { return counts_[static_cast<size_t>(status)]; }
  uint64_t failures() const { return total_ - count(Status::Ok); }

  void sign(Batcher& batcher, const Devices::Device& device, SignOptions options);
  void verify(Batcher& batcher, const Devices::Device& device);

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
  Job(Kind kind, const JobOptions& options);
  bool verifying() const { return kind_ == Kind::Verify; }
  void guard_named_files();
  void check_report_can_be_written() const;
  void commit_records();
  void attempt(const std::function<void()>& step);
  void show_progress(const std::stop_token& stop) const;
  Report report() const;
  void summarise(const Report& report) const;
  ExitStatus status() const;
  double seconds() const;
  std::string_view noun() const;

  const Kind kind_;
  const JobOptions& options_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::array<std::atomic<int64_t>, stage_names.size()> stage_nanoseconds_{};
  std::optional<Timer> startup_;
  Guard guard_;
  std::optional<Devices> devices_;
  std::optional<Output> records_;
  std::string algorithm_;
  std::string summary_;
  std::array<uint64_t, status_names.size()> counts_{};
  std::atomic<uint64_t> total_ = 0;
  std::atomic<double> fraction_done_ = -1;
  uint64_t bytes_ = 0;
  bool may_be_empty_ = false;
  bool in_trouble_ = false;
  std::jthread progress_;
};

}  // namespace pqsign
