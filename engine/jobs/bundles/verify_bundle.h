// Checks a bundle, and the files that it lists.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

// With names or a manifest in `files`, just those are checked. Otherwise, and with a tree, all that is listed is.
struct VerifyBundle {
  Trust trust;
  Mode mode;
  FileSelection files;
  Allowances allowances;
  std::string bundle;
  std::optional<std::string> predicate_type;  // accepted in place of ours
};

Outcome run(Session& session, const JobSettings& settings, const VerifyBundle& request);

}  // namespace pqsign
