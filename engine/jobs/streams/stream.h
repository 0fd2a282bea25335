// The input of a job whose items are lines.
#pragma once

#include "engine/io/line_reader.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

// Finds the stream, and makes it known to the plan and the ledger. Throws Error.
std::string plan_stream(Job& job, const StreamSelection& selection);

LineReader open_stream(Job& job, const std::string& path, const StreamSelection& selection,
                       LineReader::Reading reading);

}  // namespace pqsign
