#include "cli/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/log.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

void log_details(const Report& report, std::string_view unit) {
  for (const Report::Device& device : report.devices) {
    log::detail(fmt::format("{} ({}): {}", device.name, device.model, counted(device.items, unit)));
  }
  for (size_t i = 0; i < stage_names.size(); ++i) {
    log::detail(fmt::format("{}: {:.3f} s", stage_names[i], report.stages[i]));
  }
}

std::string counts_of(const Outcome& outcome, const Wording& wording) {
  std::string text = std::string(wording.done) + " ";
  if (outcome.failures() > 0) text += fmt::format("{} of ", outcome.count(Status::Ok));
  text += fmt::format("{} in {:.2f} s", counted(outcome.total(), wording.noun), outcome.report.seconds);
  for (const Status status : {Status::Invalid, Status::Missing, Status::Extra}) {
    if (outcome.count(status) > 0) text += fmt::format(", {} {}", outcome.count(status), name_of(status));
  }
  if (outcome.count(Status::Error) > 0) text += ", " + counted(outcome.count(Status::Error), "error");
  return text;
}

std::string not_checked(const Excused& excused, std::string_view verb, std::string_view noun) {
  if (excused.count == 0) return "";
  return fmt::format("; {} {}, not checked{}{}", verb, counted(excused.count, noun), excused.named.empty() ? "" : ": ",
                     fmt::join(excused.named, ", "));
}

}  // namespace

int summarise(const Outcome& outcome, const Wording& wording) {
  const std::string excused =
      not_checked(outcome.missing_files, "ignored", "missing file") +
      not_checked(outcome.extra_files, "allowed",
                  "extra " + std::string(outcome.extra_files.are_lines ? "line" : wording.noun));
  if (outcome.total() > 0 || (outcome.finished && outcome.may_be_empty)) {
    log_details(outcome.report, wording.unit);
    std::string text = counts_of(outcome, wording);
    for (const std::string& remark : outcome.remarks) text += "; " + remark;
    if (outcome.policy_met == false) text += "; the policy is not met";
    log::info(text + excused + (outcome.finished ? "" : "; the job did not finish"));
  } else if (outcome.finished) {
    std::string text(wording.nothing);
    for (const std::string& remark : outcome.remarks) text += outcome.passed_over > 0 ? "; " + remark : "";
    log::error(text + excused);
  }
  return static_cast<int>(outcome.exit_status());
}

}  // namespace pqsign
