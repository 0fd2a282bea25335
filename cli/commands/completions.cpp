#include "formats/shells/completions.h"

#include "cli/commands/commands.h"
#include "cli/console.h"

namespace pqsign {
namespace {

OptionOutline outline_of(const Option::Description& option) {
  using Value = OptionOutline::Value;
  const std::string_view kind = option.placeholder;
  OptionOutline outline{{}, option.text, Value::Other, option.choices};
  if (kind == "FILE" || kind == "KEY" || kind == "KEYS" || kind == "NAME") outline.value = Value::File;
  if (kind == "DIR") outline.value = Value::Directory;
  if (option.is_flag()) outline.value = Value::None;
  if (option.letter != '\0') outline.names.push_back({'-', option.letter});
  if (!option.is_operand()) outline.names.push_back(option.name);
  return outline;
}

CommandOutline outline_of(const Command& command) {
  CommandOutline outline{std::string(command.name), std::string(command.description)};
  const Invocation invocation(command);
  for (const Option& option : invocation.options().all()) outline.options.push_back(outline_of(option.description()));
  for (const Command* inner : command.commands) outline.commands.push_back(outline_of(*inner));
  return outline;
}

class CompletionsAction final : public Action {
 public:
  explicit CompletionsAction(Options& options) {
    options.text({"SHELL", "SHELL", "bash, zsh or fish"}, shell_).one_of({"bash", "zsh", "fish"}).required();
  }

  int run() override {
    print(completion_script(shell_, outline_of(program).commands));
    return EXIT_SUCCESS;
  }

 private:
  std::string shell_;
};

}  // namespace

constexpr Command completions_command = {
    .name = "completions",
    .description = "Print a shell's completion script",
    .examples = "pqsign completions bash",
    .make = make_action<CompletionsAction>,
};

}  // namespace pqsign
