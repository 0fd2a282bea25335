// What a command is. Parsing, help and completions are all derived from this and from its options.
#pragma once

#include <memory>
#include <span>

#include "engine/jobs/requests/options.h"

namespace pqsign {

// Its constructor describes the command's options, which outlive it.
class Action {
 public:
  virtual ~Action() = default;

  // Gives the exit status, or throws Error.
  virtual int run() = 0;
};

struct Command {
  std::string_view name;
  std::string_view description;
  std::string_view examples;  // lines, with the usual tasks

  // It has one of these two.
  std::unique_ptr<Action> (*make)(Options& options) = nullptr;
  std::span<const Command* const> commands;
};

template <class SomeAction>
std::unique_ptr<Action> make_action(Options& options) {
  return std::make_unique<SomeAction>(options);
}

// What is given to one command, or to the program.
class Invocation {
 public:
  explicit Invocation(const Command& command);

  const Command& command() const { return command_; }
  Options& options() { return options_; }
  const Options& options() const { return options_; }
  Action& action() const { return *action_; }

 private:
  const Command& command_;
  Options options_;
  bool unread_ = false;  // the place of the flags that every command has
  std::unique_ptr<Action> action_;
};

// The program itself, whose commands are all the others.
extern const Command program;

// Runs the command that the arguments name, and gives its exit status. Throws Error.
int run_command_line(Words arguments);

}  // namespace pqsign
