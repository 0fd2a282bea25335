#include "cli/job_action.h"

#include "cli/console.h"
#include "cli/process.h"
#include "cli/summary.h"
#include "engine/jobs/requests/table.h"

namespace pqsign {
namespace {

class JobAction final : public Action {
 public:
  JobAction(Options& options, MakeRequest make_request, JobManner manner)
      : request_(make_request(options, builtin_catalogue())), manner_(manner) {
    options.group("Results");
    if (manner.has_json) options.flag("--json", json_, "Print a JSON record for each item");
  }

  int run() override {
    if (manner_.holds_secrets) forbid_core_dumps();
    const Wording wording = request_->wording();
    Console console(wording.noun);
    const auto failures = request_->writes_standard_output() ? VerdictPrinter::Failures::Logged : manner_.failures;
    VerdictPrinter printer(console.environment(), failures, json_);
    Session session(console.environment(), request_->devices());
    const Outcome outcome = request_->run(session, printer);
    if (!outcome.text.empty()) print(outcome.text);
    const int status = wording.done.empty() ? static_cast<int>(outcome.exit_status()) : summarise(outcome, wording);
    if (status != 0 && request_->runs_until_cancelled() && !console.was_cut_short()) forget_interrupt();
    return status;
  }

 private:
  const std::unique_ptr<Request> request_;
  const JobManner manner_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Action> job_action(Options& options, std::string_view request, JobManner manner) {
  return std::make_unique<JobAction>(options, request_named(request).make, manner);
}

}  // namespace pqsign
