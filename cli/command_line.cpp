#include "cli/commands/commands.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"

namespace pqsign {
namespace {

std::string version() {
  std::string text = "pqsign " PQSIGN_VERSION "\nback ends:";
  for (const cpu::Path& path : cpu::paths()) text += " " + std::string(path.name);
  return text + (cuda::built_in() ? " cuda" : "");
}

// Defining them all takes a tenth of a small job's time, so the two that scripts run in loops are defined alone.
void define_commands(Parser& parser, std::string_view first_argument) {
  if (first_argument == "sign") return define_sign(parser.program());
  if (first_argument == "verify") return define_verify(parser.program());
  for (const auto define : {define_keygen, define_sign, define_verify, define_prove, define_kem, define_bench,
                            define_pubkey, define_inspect, define_devices, define_selftest}) {
    define(parser.program());
  }
  define_completions(parser);
}

}  // namespace

int run_command_line(Words arguments) {
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  for (const std::string& argument : arguments) {
    // The parser would repeat it in its complaint, and so put it into the log of a CI job.
    if (argument.find("-----BEGIN") == std::string::npos) continue;
    throw RequestError("a key's own text was given on the command line", "put it in a variable, and give env:NAME");
  }
  Parser parser("Sign and verify files and records in batches, with post-quantum signatures.", version(),
                "Example:\n"
                "  pqsign keygen -o release\n"
                "  pqsign sign -k release.key app.tgz\n"
                "  pqsign verify -p release.pub app.tgz\n\n"
                "'pqsign help COMMAND' lists a command's options. See also pqsign(1).");
  define_commands(parser, arguments.empty() ? "" : arguments.front());

  // A script may pass its tuning options to every command. Where they change nothing, help leaves them out.
  Tuning unused;
  for (Command command : parser.runnable_commands()) {
    if (command.has("--threads")) continue;
    command.group("");
    unused.add_all_but_device(command);
  }
  return parser.parse(arguments)();
}

}  // namespace pqsign
