#include "formats/shells/completions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace pqsign {
namespace {

using Value = OptionOutline::Value;

// Descriptions go between single quotes, and for zsh between brackets.
std::string plain(std::string text) {
  std::erase_if(text, [](char c) { return std::string_view("'[]\\").find(c) != std::string_view::npos; });
  return text;
}

std::string names_of(const std::vector<CommandOutline>& commands) {
  std::string names;
  for (const CommandOutline& command : commands) names += command.name + ' ';
  return names;
}

// The cases for a command, which match "COMMAND SECOND-WORD:PREVIOUS-WORD".
std::string bash_cases(const CommandOutline& command, const std::string& pattern) {
  std::string cases;
  for (const CommandOutline& inner : command.commands) cases += bash_cases(inner, command.name + "\\ " + inner.name);
  std::string flags;
  std::string operands = names_of(command.commands);
  for (const OptionOutline& option : command.options) {
    if (option.names.empty()) operands = fmt::format("{}", fmt::join(option.choices, " "));
    for (const std::string& name : option.names) {
      if (name.starts_with("--")) flags += name + ' ';
      if (option.value == Value::None) continue;
      cases += fmt::format("    {}:{}) words='{}' ;;\n", pattern, name, fmt::join(option.choices, " "));
    }
  }
  return cases + fmt::format("    {}:*) if [[ $word == -* ]]; then words='{}'; else words='{}'; fi ;;\n", pattern,
                             flags, operands);
}

// Where it offers nothing, bash falls back on file names.
std::string for_bash(const std::vector<CommandOutline>& commands) {
  std::string cases;
  for (const CommandOutline& command : commands) cases += bash_cases(command, command.name + "\\ *");
  return fmt::format(R"(# bash completion for pqsign
_pqsign() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} second='' words=''
  ((COMP_CWORD < 3)) || second=${{COMP_WORDS[2]}}
  case "${{COMP_WORDS[1]}} $second:${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _pqsign pqsign
)",
                     cases, names_of(commands));
}

std::string zsh_action(const OptionOutline& option) {
  if (!option.choices.empty()) return fmt::format(":value:({})", fmt::join(option.choices, " "));
  if (option.value == Value::File) return ":file:_files";
  return option.value == Value::Directory ? ":directory:_files -/" : option.value == Value::Other ? ":value: " : "";
}

std::string zsh_arguments(const CommandOutline& command) {
  std::string text = "_arguments";
  for (const OptionOutline& option : command.options) {
    if (option.names.empty()) text += fmt::format(" \\\n    '*{}'", zsh_action(option));
    for (const std::string& name : option.names) {
      text += fmt::format(" \\\n    '*{}[{}]{}'", name, plain(option.description), zsh_action(option));
    }
  }
  return text;
}

std::string for_zsh(const std::vector<CommandOutline>& commands) {
  std::string names;
  std::string cases;
  for (const CommandOutline& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, plain(command.description));
    cases += fmt::format("  {}) {} ;;\n", command.name,
                         command.commands.empty() ? zsh_arguments(command) : for_zsh(command.commands));
  }
  return fmt::format(R"(if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac)",
                     names, cases);
}

// `unchosen` is the condition under which the commands themselves are offered.
std::string for_fish(const std::vector<CommandOutline>& commands, const std::string& unchosen) {
  std::string script;
  for (const CommandOutline& command : commands) {
    const std::string seen = "__fish_seen_subcommand_from " + command.name;
    script += fmt::format("complete -c pqsign -n '{}' -f -a {} -d '{}'\n", unchosen, command.name,
                          plain(command.description));
    script += for_fish(command.commands, seen + "; and not __fish_seen_subcommand_from " + names_of(command.commands));
    for (const OptionOutline& option : command.options) {
      script += fmt::format("complete -c pqsign -n '{}'", seen);
      for (const std::string& name : option.names) {
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (option.value != Value::None) script += option.value == Value::Other ? " -x" : " -r";
      if (!option.choices.empty()) script += fmt::format(" -a '{}'", fmt::join(option.choices, " "));
      script += fmt::format(" -d '{}'\n", plain(option.description));
    }
  }
  return script;
}

}  // namespace

std::string completion_script(std::string_view shell, const std::vector<CommandOutline>& commands) {
  if (shell == "bash") return for_bash(commands);
  if (shell == "zsh") return "#compdef pqsign\n" + for_zsh(commands) + "\n";
  return "# fish completion for pqsign\n" + for_fish(commands, "__fish_use_subcommand");
}

}  // namespace pqsign
