// The jobs that sign. None throws: the listener hears of each failure, and the outcome counts it.
#pragma once

#include "engine/jobs/outcome.h"
#include "engine/jobs/request.h"
#include "engine/keys/policy.h"
#include "engine/keys/signer.h"
#include "formats/text/time.h"

namespace pqsign {

// A signature for each file.
struct SignFiles {
  SigningKeySources keys;
  Mode mode;
  FileSelection files;
  SignaturePlace place;
  bool base64 = false;  // write signature files as text
  bool resume = false;  // keep the signature files that verify
};

// A signature for each line.
struct SignStream {
  SigningKeySources keys;
  Mode mode;
  StreamSelection stream;
  std::string output = "-";
  bool signatures_alone = false;  // else a record is written back with its signature in it
};

// One signed envelope for all the files.
struct SignBundle {
  SigningKeySources keys;
  Mode mode;
  FileSelection files;
  std::string bundle;
  bool add = false;                           // check the files against the bundle that is there, and sign it too
  std::optional<std::string> predicate_type;  // in place of ours

  // For a new bundle.
  OptionalPath predicate;  // a JSON object of that type, in place of `meta` and `created`
  Meta meta;
  const DigestAlgorithm* digest = nullptr;  // by default, one as strong as the keys
  std::optional<int64_t> created;           // in seconds since 1970; by default, now
  std::optional<When> expires;              // a span counts from its creation
};

Outcome run(const Environment& environment, const JobSettings& settings, const SignFiles& request);
Outcome run(const Environment& environment, const JobSettings& settings, const SignStream& request);
Outcome run(const Environment& environment, const JobSettings& settings, const SignBundle& request);

}  // namespace pqsign
