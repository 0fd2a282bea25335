// A batch of requests in memory, each of which gets a certificate.
#pragma once

#include "engine/jobs/batches/tokens.h"
#include "engine/jobs/certificates/issuing.h"

namespace pqsign {

// With the session's only key. A request is PEM or DER, and a certificate DER. Request i is said to be line i + 1.
// Throws Error.
Outcome issue_in_memory(Session& session, const IssuingSources& sources, const Texts& requests, VerdictReader& verdicts,
                        Payloads& certificates);

}  // namespace pqsign
