#include "cli/commands.h"
#include "cli/log.h"
#include "cli/process.h"

int main(int argc, char** argv) {
  pqsign::prepare_process();
  pqsign::ExitStatus status = pqsign::Trouble;
  try {
    status = pqsign::run_command_line(argc, argv);
  } catch (const std::exception& exception) {
    pqsign::log::error(exception);
  }
  pqsign::die_if_interrupted();
  return status;
}
