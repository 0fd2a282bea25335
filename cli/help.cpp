#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>

namespace pqsign {
namespace {

constexpr size_t description_column = 28;

std::string indented(std::string_view lines, size_t columns) {
  std::string text;
  for (const char each : lines) text += each == '\n' ? '\n' + std::string(columns, ' ') : std::string(1, each);
  return text;
}

std::string help_line(std::string_view term, std::string_view description) {
  return fmt::format("  {:<{}} {}\n", term, description_column - 3, indented(description, description_column));
}

std::string term_for(const Option::Description& option) {
  if (option.is_operand()) return option.name + (option.is_repeatable ? "..." : "");
  const std::string letter = option.letter == '\0' ? "" : fmt::format("-{},", option.letter);
  return fmt::format("{}{} {}", letter, option.name, option.placeholder);
}

std::string usage_line(const Invocation& invocation, const std::string& path) {
  std::string line = fmt::format("Usage: {} [OPTION...]", path);
  for (const Option& each : invocation.options().all()) {
    const Option::Description& option = each.description();
    if (option.is_operand()) line += option.is_required ? " " + term_for(option) : " [" + term_for(option) + "]";
  }
  return line + (invocation.command().commands.empty() ? "\n" : " COMMAND\n");
}

// In the order in which they were described, with tuning last.
std::vector<std::string_view> groups_of(const Options& options) {
  std::vector<std::string_view> groups;
  for (const Option& option : options.all()) {
    if (std::ranges::count(groups, option.description().group) == 0) groups.push_back(option.description().group);
  }
  std::stable_partition(groups.begin(), groups.end(), [](std::string_view group) { return group != "Tuning"; });
  return groups;
}

}  // namespace

std::string help_text(const Invocation& invocation, const std::string& path) {
  const Command& command = invocation.command();
  std::string text = fmt::format("{}.\n{}\nExample:\n  {}\n", command.description, usage_line(invocation, path),
                                 indented(command.examples, 2));
  if (!command.commands.empty()) text += "\nCommands:\n";
  for (const Command* inner : command.commands) text += help_line(inner->name, inner->description);
  for (const std::string_view group : groups_of(invocation.options())) {
    text += fmt::format("\n{}:\n", group);
    for (const Option& each : invocation.options().all()) {
      const Option::Description& option = each.description();
      if (option.group == group) text += help_line(term_for(option), option.text);
    }
  }
  if (&command == &program) text += "\n'pqsign help COMMAND' lists a command's options. See also pqsign(1).\n";
  return text;
}

}  // namespace pqsign
