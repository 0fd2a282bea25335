#include "cli/command.h"
#include "cli/log.h"
#include "cli/process.h"
#include "cli/ssh_keygen/ssh_keygen.h"
#include "engine/jobs/run/outcome.h"

int main(int argc, char** argv) {
  pqsign::prepare_process();
  int status = static_cast<int>(pqsign::ExitStatus::Trouble);
  const auto attempt = [](const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& exception) {
      pqsign::log::error(exception);
    }
  };
  const auto run = [&] {
    const pqsign::Words words(argv + 1, argv + argc);
    status =
        pqsign::is_called_as_ssh_keygen(argv[0]) ? pqsign::run_as_ssh_keygen(words) : pqsign::run_command_line(words);
  };
  attempt([&] { pqsign::run_with_full_stacks([&] { attempt(run); }); });
  pqsign::die_if_interrupted();
  return status;
}
