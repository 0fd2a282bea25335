// Which older files the output of a stream may replace.
#pragma once

#include "engine/jobs/run/job.h"
#include "formats/envelopes/line_format.h"

namespace pqsign {

// The session must have its signing keys by the time that an older file is asked about.
OutputKind signed_lines_kind(Session& session, const Envelope& row, const std::shared_ptr<const LineFormat>& format);

// For what is signed anew from `input`. An older file may hold lines by the signing key, and any that
// the input holds too, since a run carries over the lines that fail.
OutputKind resigned_lines_kind(Session& session, const Envelope& row, const LineFormat& format,
                               const std::string& input);

}  // namespace pqsign
