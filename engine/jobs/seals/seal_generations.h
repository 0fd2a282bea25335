// The job of --seal-dir: a chain of seals, one for each generation of a log that rotates.
//
// The newest seal is all the state that there is. Each step finds that seal's log, wherever it now lies, and seals it
// for as long as it grows; then it closes the seal, or ends it with a gap. Whatever disturbs a step leads to a new
// search, so a run that follows, one from cron and one after a crash all take the same way.
#pragma once

#include "engine/jobs/seals/sealing.h"

namespace pqsign {

void seal_generations(Sealing& sealing);

}  // namespace pqsign
