// The action of each command that runs a request: its verdicts become text or JSON, a summary and an exit status.
#pragma once

#include "cli/command.h"
#include "cli/verdict_printer.h"
#include "engine/jobs/requests/request.h"

namespace pqsign {

struct JobManner {
  bool has_json = false;
  bool holds_secrets = false;
  VerdictPrinter::Failures failures = VerdictPrinter::Failures::Logged;
};

std::unique_ptr<Action> job_action(Options& options, MakeRequest make_request, JobManner manner);

}  // namespace pqsign
