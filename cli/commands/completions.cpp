#include "cli/commands/commands.h"

namespace pqsign {

void define_completions(Parser& parser) {
  Command command =
      parser.program().add_command("completions", "Print a shell's completion script", "pqsign completions bash");
  auto& shell = command.keep<std::string>();
  command.text({"SHELL", "SHELL", "bash, zsh or fish"}, shell).one_of({"bash", "zsh", "fish"}).required();
  command.runs([&] {
    print(completion_script(shell, parser.outline()));
    return EXIT_SUCCESS;
  });
}

}  // namespace pqsign
