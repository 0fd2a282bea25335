// What becomes of a log that is followed for days, besides growing.
#pragma once

#include <chrono>

#include "engine/io/file.h"

namespace pqsign {

InputError rewritten_while_followed(const std::string& name);

class LiveLog {
 public:
  enum class State {
    Live,
    Touched,  // written to without growing: only reading it all again shows whether it changed
    Rotated,  // renamed, and its writer has had the time to notice
  };

  // A regular file, whose name is its path.
  explicit LiveLog(const File& file);

  // Throws Error if the file has shrunk, or no longer has what it ended with at the last check.
  void check();

  // To be called at intervals. It checks, and also throws Error if the file was removed or replaced.
  State look();

 private:
  bool was_rotated();

  const File& file_;
  FileStamp stamp_;
  Bytes end_;  // the bytes before stamp_.size
  std::optional<std::chrono::steady_clock::time_point> touched_;
  std::optional<std::chrono::steady_clock::time_point> renamed_;
};

}  // namespace pqsign
