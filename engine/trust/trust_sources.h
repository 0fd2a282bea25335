// Reads what a policy is made of, besides keys. Each throws Error, which names the source.
#pragma once

#include "engine/keys/key_files.h"
#include "formats/trust/allowed_signers.h"
#include "formats/trust/trust_file.h"

namespace pqsign {

TrustFile load_trust_file(const Environment& environment, const std::string& source);
std::vector<AllowedSigner> load_allowed_signers(const Environment& environment, const std::string& source);

// The certificates of time-stamping authorities. Those of a chain mean its leaf, and anything else is an error.
std::vector<Bytes> load_authorities(const Environment& environment, const Sources& sources);

}  // namespace pqsign
