#include "cli/command_line.h"
#include "cli/console.h"

namespace pqsign {

void define_completions(Parser& parser) {
  Command command =
      parser.program().add_command("completions", "Print a shell's completion script", "pqsign completions bash");
  const auto shell = std::make_shared<std::string>();
  command.text({"SHELL", "SHELL", "bash, zsh or fish"}, *shell).one_of({"bash", "zsh", "fish"}).required();
  command.runs([&parser, shell] {
    print(completion_script(*shell, parser.outline()));
    return EXIT_SUCCESS;
  });
}

}  // namespace pqsign
