// The last line of a job, and its exit status.
#pragma once

#include <string_view>

#include "engine/jobs/outcome.h"

namespace pqsign {

struct Wording {
  std::string_view done;     // "signed"
  std::string_view noun;     // of an item
  std::string_view unit;     // of a device's work
  std::string_view nothing;  // the error for a job without items
};

int summarise(const Outcome& outcome, const Wording& wording);

}  // namespace pqsign
