#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/log.h"
#include "cli/parser.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"
#include "engine/keys/private_key_guard.h"
#include "formats/text/nearest.h"

namespace pqsign {
namespace {

constexpr std::array all_commands = {&keygen_command,  &sign_command,     &verify_command,     &trust_command,
                                     &cert_command,    &merge_command,    &timestamp_command,  &prove_command,
                                     &kem_command,     &bench_command,    &pubkey_command,     &inspect_command,
                                     &devices_command, &selftest_command, &completions_command};

std::string version() {
  std::string text = "pqsign " PQSIGN_VERSION "\nback ends:";
  for (const cpu::Path& path : cpu::paths()) text += " " + std::string(path.name);
  return text + (cuda::built_in() ? " cuda\n" : "\n");
}

const Command& command_named(const Command& parent, const Words& words) {
  if (words.empty()) throw RequestError("there is no command");
  Words names;
  for (const Command* command : parent.commands) {
    if (command->name == words.front()) return *command;
    names.emplace_back(command->name);
  }
  const OptionalText meant = nearest_word(words.front(), names);
  throw RequestError(fmt::format("there is no command called '{}'", words.front()),
                     meant ? fmt::format("did you mean {}?", *meant) : "");
}

// A usage error that has no hint of its own points to the help.
template <class Step>
decltype(auto) pointing_to_help(const std::string& path, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw RequestError(error.what(), error.hint().empty() ? fmt::format("see '{} --help'", path) : error.hint());
  }
}

void take_device_from_environment(Options& options) {
  const char* usual = std::getenv("PQSIGN_DEVICE");
  if (usual == nullptr || *usual == '\0' || options.find("--device") == nullptr || options.given("--device")) return;
  options.give("--device", usual);
}

// `path` is how the user calls the command: "pqsign kem".
int run_command(const Command& command, const std::string& path, const Words& arguments) {
  Invocation invocation(command);
  Options& options = invocation.options();
  const Operands operands = command.commands.empty() ? Operands::AreItsOwn : Operands::BeginACommand;
  const Words rest = pointing_to_help(path, [&] { return parse_arguments(arguments, options, operands); });

  if (options.given("--help") || options.given("--version")) {
    print(options.given("--help") ? help_text(invocation, path) : version());
    return EXIT_SUCCESS;
  }
  if (options.given("--verbose")) log::set_verbosity(log::Verbosity::Verbose);
  if (options.given("--quiet")) log::set_verbosity(log::Verbosity::Quiet);
  if (operands == Operands::BeginACommand) {
    const Command& inner = *pointing_to_help(path, [&] { return &command_named(command, rest); });
    return run_command(inner, fmt::format("{} {}", path, inner.name), {rest.begin() + 1, rest.end()});
  }
  take_device_from_environment(options);
  pointing_to_help(path, [&] { options.check(); });
  return invocation.action().run();
}

}  // namespace

constexpr Command program = {
    .name = "pqsign",
    .description = "Sign and verify files and records in batches, with post-quantum signatures",
    .examples =
        "pqsign keygen -o release\n"
        "pqsign sign -k release.key app.tgz\n"
        "pqsign verify -p release.pub app.tgz",
    .commands = all_commands,
};

Invocation::Invocation(const Command& command)
    : command_(command), options_([](std::string_view option) { return std::string(option); }) {
  if (command.make != nullptr) action_ = command.make(options_);
  options_.group("Options");
  options_.flag("-h,--help", unread_, "Show this help");
  if (&command == &program) options_.flag("--version", unread_, "Show the version and the back ends built in");
  options_.flag("-q,--quiet", unread_, "Log errors only");
  options_.flag("-v,--verbose", unread_, "Log keys, devices and timings too");
}

int run_command_line(Words arguments) {
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  for (const std::string& argument : arguments) {
    // A complaint would repeat it, and so put it into the log of a CI job.
    if (argument.find("-----BEGIN") != std::string::npos) {
      throw RequestError("a key's own text was given on the command line", "put it in a variable, and give env:NAME");
    }
    refuse_private_key_as_word(argument);
  }
  return run_command(program, std::string(program.name), arguments);
}

}  // namespace pqsign
