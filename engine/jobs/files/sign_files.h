// Gives each file a signature of its own.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct SignFiles {
  SigningKeySources keys;
  Mode mode;
  FileSelection files;
  SignaturePlace place;
  bool base64 = false;  // write signature files as text
  bool resume = false;  // keep the signature files that verify
};

Outcome run(Session& session, const JobSettings& settings, const SignFiles& request);

}  // namespace pqsign
