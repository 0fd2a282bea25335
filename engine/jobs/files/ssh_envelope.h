// OpenSSH's signatures: a namespace and the file's digest are signed, and stored with the public key.
#pragma once

#include "engine/jobs/files/file_envelope.h"

namespace pqsign {

// The arguments must outlive it.
std::unique_ptr<FileEnvelope> ssh_envelope(const Environment& environment, const Mode& mode);

}  // namespace pqsign
