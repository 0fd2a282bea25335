#include "cli/completions.h"

#include <fmt/format.h>

namespace pqsign {
namespace {

using Value = OptionOutline::Value;

// Descriptions go between single quotes, and for zsh between brackets.
std::string plain(std::string text) {
  std::erase_if(text, [](char c) { return std::string_view("'[]\\").find(c) != std::string_view::npos; });
  return text;
}

// Where it offers nothing, bash falls back on file names.
std::string for_bash(const std::vector<CommandOutline>& commands) {
  std::string names;
  std::string values;
  std::string options;
  for (const CommandOutline& command : commands) {
    names += command.name + ' ';
    std::string flags;
    std::string operands;
    for (const OptionOutline& option : command.options) {
      if (option.names.empty()) operands = fmt::format("{}", fmt::join(option.choices, " "));
      for (const std::string& name : option.names) {
        if (name.starts_with("--")) flags += name + ' ';
        if (option.value == Value::None) continue;
        values += fmt::format("    {}:{}) words='{}' ;;\n", command.name, name, fmt::join(option.choices, " "));
      }
    }
    options += fmt::format("    {}:*) if [[ $word == -* ]]; then words='{}'; else words='{}'; fi ;;\n", command.name,
                           flags, operands);
  }
  return fmt::format(R"(# bash completion for pqsign
_pqsign() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=''
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}} in
{}{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _pqsign pqsign
)",
                     values, options, names);
}

std::string zsh_action(const OptionOutline& option) {
  if (!option.choices.empty()) return fmt::format(":value:({})", fmt::join(option.choices, " "));
  if (option.value == Value::File) return ":file:_files";
  return option.value == Value::Directory ? ":directory:_files -/" : option.value == Value::Other ? ":value: " : "";
}

std::string for_zsh(const std::vector<CommandOutline>& commands) {
  std::string names;
  std::string cases;
  for (const CommandOutline& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, plain(command.description));
    cases += fmt::format("  {}) _arguments", command.name);
    for (const OptionOutline& option : command.options) {
      if (option.names.empty()) cases += fmt::format(" \\\n    '*{}'", zsh_action(option));
      for (const std::string& name : option.names) {
        cases += fmt::format(" \\\n    '*{}[{}]{}'", name, plain(option.description), zsh_action(option));
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef pqsign
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string for_fish(const std::vector<CommandOutline>& commands) {
  std::string script = "# fish completion for pqsign\n";
  for (const CommandOutline& command : commands) {
    script += fmt::format("complete -c pqsign -n __fish_use_subcommand -f -a {} -d '{}'\n", command.name,
                          plain(command.description));
    for (const OptionOutline& option : command.options) {
      script += fmt::format("complete -c pqsign -n '__fish_seen_subcommand_from {}'", command.name);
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
  return shell == "bash" ? for_bash(commands) : shell == "zsh" ? for_zsh(commands) : for_fish(commands);
}

}  // namespace pqsign
