// The action of each command that runs a request: its verdicts become text or JSON, a summary and an exit status.
#pragma once

#include "cli/command.h"
#include "cli/verdict_printer.h"

namespace pqsign {

struct JobManner {
  bool has_json = false;
  bool holds_secrets = false;
  VerdictPrinter::Failures failures = VerdictPrinter::Failures::Logged;
};

// `request` names a row of engine/jobs/requests/table.cpp.
std::unique_ptr<Action> job_action(Options& options, std::string_view request, JobManner manner);

}  // namespace pqsign
