// How a job ended. All of it is read from the job's ledger.
#pragma once

#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "engine/core/base/failure.h"
#include "formats/reports/report.h"

namespace pqsign {

// Where several apply, it is the first after Success.
enum class ExitStatus {
  Success = 0,     // every item was done
  Mismatch = 1,    // a signature, a digest or the policy does not match
  Trouble = 2,     // the job, or an item, could not be done
  Incomplete = 3,  // something is missing or extra, or there was nothing to do
};

// Files, or lines of a sealed log, that the request excused, and that were therefore not checked.
struct Excused {
  uint64_t count = 0;
  std::vector<std::string> named;  // those that the request itself names
  bool are_lines = false;
};

struct Outcome {
  std::array<uint64_t, status_names.size()> counts{};
  Excused missing_files;
  Excused extra_files;
  uint64_t passed_over = 0;          // the remarks say what
  bool unwritten = false;            // the items were read for an output that was then not written
  std::optional<bool> policy_met;    // empty where no policy was judged
  bool finished = true;              // else the listener has heard why not
  bool may_be_empty = false;         // as a stream or a shard may
  std::vector<std::string> remarks;  // what else a summary should say
  std::string text;                  // the result of a job that only finds something out
  Report report;

  uint64_t count(Status status) const { return counts[static_cast<size_t>(status)]; }
  uint64_t total() const { return std::accumulate(counts.begin(), counts.end(), uint64_t{0}); }
  uint64_t failures() const { return total() - count(Status::Ok); }

  ExitStatus exit_status() const {
    if (count(Status::Invalid) > 0 || policy_met == false) return ExitStatus::Mismatch;
    if (!finished || count(Status::Error) > 0) return ExitStatus::Trouble;
    return failures() > 0 || (total() == 0 && !may_be_empty) ? ExitStatus::Incomplete : ExitStatus::Success;
  }
};

}  // namespace pqsign
