#include "cli/command.h"
#include "cli/log.h"
#include "cli/process.h"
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
  attempt([&] {
    pqsign::run_with_full_stacks([&] { attempt([&] { status = pqsign::run_command_line({argv + 1, argv + argc}); }); });
  });
  pqsign::die_if_interrupted();
  return status;
}
