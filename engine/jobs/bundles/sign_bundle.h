// Signs one statement about all the files.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"
#include "engine/jobs/stamps/stamper.h"
#include "formats/text/time.h"

namespace pqsign {

struct SignBundle {
  SigningKeySources keys;
  Mode mode;
  FileSelection files;
  std::vector<std::string> sums;  // checksum lists, in place of `files`
  StampService stamps;
  std::string bundle;
  bool add = false;                           // verify the bundle that is there, and its files, and sign it too
  Trust earlier_signers;                      // besides `keys`
  std::optional<std::string> predicate_type;  // in place of ours

  // For a new bundle.
  OptionalPath predicate;  // a JSON object of that type, in place of `meta` and `created`
  Meta meta;
  const DigestAlgorithm* digest = nullptr;  // by default, one as strong as the keys
  std::optional<int64_t> created;           // in seconds since 1970; by default, now
  std::optional<When> expires;              // a span counts from its creation
};

// Throws RequestError if that time has come.
void refuse_expired_bundle(int64_t expires);

Outcome run(Session& session, const JobSettings& settings, const SignBundle& request);

}  // namespace pqsign
