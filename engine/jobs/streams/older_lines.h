// Which older files the output of a stream may replace.
#pragma once

#include "engine/jobs/run/job.h"
#include "formats/envelopes/line_format.h"

namespace pqsign {

// Under the session's policy, whatever else that asks of the line.
bool has_trusted_signer(Session& session, const Envelope& row, const LineFormat& format, std::string_view line);

// The session must have its signing keys by the time that an older file is asked about.
OutputKind signed_lines_kind(Session& session, const Envelope& row, const std::shared_ptr<const LineFormat>& format);

}  // namespace pqsign
