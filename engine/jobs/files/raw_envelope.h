// The envelope that is none: a file's own bytes are signed, and the bare signature is stored.
#pragma once

#include "engine/jobs/files/file_envelope.h"

namespace pqsign {

// The arguments must outlive it.
std::unique_ptr<FileEnvelope> raw_envelope(const Environment& environment, const Mode& mode, bool base64);

}  // namespace pqsign
