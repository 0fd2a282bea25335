// The input of a job whose items are lines.
#pragma once

#include "engine/io/line_reader.h"
#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"
#include "formats/envelopes/line_format.h"

namespace pqsign {

// Finds the stream, and makes it known to the plan and the ledger. Throws Error.
std::string plan_stream(Job& job, const StreamSelection& selection);

LineReader open_stream(Job& job, const std::string& path, const StreamSelection& selection, LineFormat::Input input,
                       LineReader::Reading reading);

// For a job that repeats its lines. A key that is given as the input by mistake shows in the first ones. Throws Error.
void refuse_private_key_at_start(const Lines& lines);

// The row must serve the selection's subject.
inline std::unique_ptr<LineFormat> line_format(const Envelope& row, const StreamSelection& selection,
                                               const FormatSettings& settings) {
  return (selection.subject == Subject::Records ? row.records : row.lines)(settings);
}

}  // namespace pqsign
