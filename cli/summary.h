// The last line of a job, and its exit status.
#pragma once

#include "engine/jobs/requests/request.h"

namespace pqsign {

int summarise(const Outcome& outcome, const Wording& wording);

}  // namespace pqsign
