// The completion scripts of bash, zsh and fish, from an outline of the commands.
#pragma once

#include <string>
#include <vector>

namespace pqsign {

struct OptionOutline {
  enum class Value { None, File, Directory, Other };

  std::vector<std::string> names;  // with their dashes; empty for the operands
  std::string description;
  Value value;
  std::vector<std::string> choices;
};

struct CommandOutline {
  std::string name;
  std::string description;
  std::vector<OptionOutline> options;
  std::vector<CommandOutline> commands;  // its own, which have none
};

// `shell` is bash, zsh or fish.
std::string completion_script(std::string_view shell, const std::vector<CommandOutline>& commands);

}  // namespace pqsign
