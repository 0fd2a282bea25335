#include "engine/jobs/requests/request.h"

namespace pqsign {

void Request::describe_results() {
  options_.group("Results");
  options_.text({"--report", "FILE", "Write a throughput report: JSON, or .md"}, report_);
  describe_force(options_, force_);
  describe_tuning();
}

Outcome Request::run(Session& session, VerdictReader& verdicts) const {
  options_.check();
  const bool prints_records = verdicts.printing() == VerdictReader::Printing::Records;
  if (std::ranges::count(std::array{writes_standard_output(), prints_records, report_ == "-"}, true) > 1) {
    throw RequestError("two outputs cannot share standard output", "send one of them to a file");
  }
  return run_job(session, {verdicts, report_, force_});
}

Outcome PlainRequest::run_job(Session& session, const JobSettings& settings) const {
  const bool is_printed = settings.verdicts.printing() != VerdictReader::Printing::Nothing;
  return {.may_be_empty = true, .text = answer(session, is_printed)};
}

}  // namespace pqsign
