// Detached CMS (RFC 9882): attributes that hold the file's digest are signed, and stored with the signer's certificate.
#pragma once

#include "engine/jobs/files/file_envelope.h"

namespace pqsign {

// The arguments must outlive it.
std::unique_ptr<FileEnvelope> cms_envelope(const Environment& environment, const Mode& mode, bool pem);

}  // namespace pqsign
