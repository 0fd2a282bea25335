// A program that this one talks to through pipes.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>

#include "engine/io/file.h"

namespace pqsign {

// Beside the running program, or else in PATH.
OptionalPath find_program(const std::string& name);

class ChildProcess {
 public:
  // Runs the program with no arguments and no shell. Of this process it gets standard error, and the environment less
  // the `withheld` variables. Throws Error.
  ChildProcess(const std::string& path, std::span<const std::string> withheld);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end({}); }

  // Our ends of its standard input and output. Neither blocks.
  const File& input() const { return input_; }
  const File& output() const { return output_; }
  void close_input() { input_ = {}; }

  // Closes its input, and waits so long for it to exit before sending SIGTERM and then SIGKILL. Says how it ended, such
  // as "exited with status 1", unless it had to be stopped.
  std::optional<std::string> end(std::chrono::milliseconds patience);

 private:
  bool exits_within(std::chrono::milliseconds time);

  // In a group of its own it outlasts a signal to ours, and can be stopped along with its children. But it could not
  // then ask for a PIN, so it has one only where there is no terminal.
  const bool own_group_;
  File input_;
  File output_;
  pid_t id_ = 0;  // 0 once it has been waited for
  int status_ = 0;
};

}  // namespace pqsign
