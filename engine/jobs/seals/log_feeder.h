// Appends a stream to a log, on a thread of its own, so that its producer never waits for a signature.
#pragma once

#include <atomic>
#include <thread>

#include "engine/jobs/run/plan.h"
#include "engine/jobs/seals/fed_lines.h"

namespace pqsign {

class LogFeeder {
 public:
  // Creates the log if it is absent, and writes nothing yet. With `reopens`, it moves to the new log after a rotation.
  LogFeeder(File source, const PlannedOutput& log, bool reopens, const Cancellation& cancellation);

  // It goes on until the stream ends, it fails, or it is cancelled or stopped. Then it takes what has already arrived.
  void start();
  bool has_ended() const { return has_ended_; }
  void stop() { thread_ = {}; }

  // Stops, and throws the Error that ended it, if one did.
  void finish();
  const FedLines& fed() const { return fed_; }  // once it has finished

 private:
  void feed(const std::stop_token& stop);
  size_t take(size_t most);
  void write(std::string_view text);
  void write_whole_lines();
  bool has_log();  // moves to the new one after a rotation
  void await_log();
  void end_older_line();

  const File source_;
  const PlannedOutput& log_;
  const bool reopens_;
  const Cancellation& cancellation_;
  std::optional<GrowingOutput> output_;  // until the end, so that the log is then seen to have no writer
  FedLines fed_;
  Bytes buffer_;
  std::string held_;  // the start of a line, so that a rotation does not cut it in two, and lines that await a log
  bool is_within_line_ = false;
  std::chrono::steady_clock::time_point last_in_place_ = std::chrono::steady_clock::now();
  std::exception_ptr failure_;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace pqsign
