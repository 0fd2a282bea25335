// What becomes of a log that is followed for days, besides growing.
#pragma once

#include <chrono>

#include "engine/io/file.h"

namespace pqsign {

InputError rewritten_while_followed(const std::string& name);

class LiveLog {
 public:
  using Seconds = std::chrono::duration<double>;

  enum class Writers { None, Some, Unknown };

  // A regular file.
  explicit LiveLog(const File& file);

  // Throws InputError if the file has shrunk, or no longer has what it ended with at the last check.
  void check();

  // True once, a while after a check has found that the file was written to without growing. Only reading it all again
  // shows whether it changed.
  bool was_touched();

  // Since the file was last written to. The time before this object was made counts from its last write or renaming.
  Seconds quiet_for() const { return std::chrono::steady_clock::now() - last_write_; }

  // Whether any process has it open to write. Linux tells the file's owner, and whoever has CAP_LEASE.
  Writers writers() const;

 private:
  const File& file_;
  FileStamp stamp_;
  Bytes end_;  // the bytes before stamp_.size
  std::chrono::steady_clock::time_point last_write_;
  std::optional<std::chrono::steady_clock::time_point> touched_;
};

}  // namespace pqsign
