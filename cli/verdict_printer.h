// Words a job's verdicts: as text or JSON on standard output, and in the log.
#pragma once

#include "engine/io/environment.h"
#include "engine/io/output.h"
#include "engine/jobs/run/verdict.h"

namespace pqsign {

class VerdictPrinter final : public VerdictReader {
 public:
  // Where failures are the job's results, they go to standard output, and only their hints to the log.
  enum class Failures { Logged, AreResults };

  VerdictPrinter(const Environment& environment, Failures failures, bool json)
      : environment_(environment), failures_(failures), json_(json) {}

  std::unique_ptr<Sheet> sheet() override;
  bool wants_passes() const override { return json_; }
  Printing printing() const override;
  void finish() override;

 private:
  class PrintedSheet;

  void print_results(std::string_view text);

  const Environment& environment_;
  const Failures failures_;
  const bool json_;
  std::optional<Output> output_;
};

}  // namespace pqsign
