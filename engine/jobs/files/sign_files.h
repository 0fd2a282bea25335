// Gives each file a signature of its own.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"
#include "engine/jobs/stamps/stamper.h"

namespace pqsign {

struct SignFiles {
  SigningKeySources keys;
  Mode mode;
  FileSelection files;
  SignaturePlace place;
  bool base64 = false;  // write signature files as text
  bool resume = false;  // keep the signature files that verify
  StampService stamps;

  // Given these, only a file whose older signature verifies is signed. Any other keeps what it has.
  std::optional<Trust> earlier_signers;
};

Outcome run(Session& session, const JobSettings& settings, const SignFiles& request);

}  // namespace pqsign
