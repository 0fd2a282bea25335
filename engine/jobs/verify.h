// The jobs that verify. None throws: the listener hears of each failure, and the outcome counts it.
#pragma once

#include "engine/jobs/outcome.h"
#include "engine/jobs/request.h"
#include "engine/keys/policy.h"

namespace pqsign {

struct VerifyFiles {
  Trust trust;
  Mode mode;
  FileSelection files;
  SignaturePlace place;
};

struct VerifyStream {
  Trust trust;
  bool keys_from_records = false;  // in place of trusted keys; it authenticates no signer
  Mode mode;
  StreamSelection stream;
  OptionalPath signatures;  // a list; else each record holds its own
};

// What may differ between the files and a signed list of them.
struct Allowances {
  bool missing = false;
  bool extra = false;
};

// With names or a manifest in `files`, just those are checked. Otherwise, and with a tree, all that is listed is.
struct VerifyBundle {
  Trust trust;
  Requirements requirements;
  Mode mode;
  FileSelection files;
  Allowances allowances;
  std::string bundle;
  std::optional<std::string> predicate_type;  // accepted in place of ours
};

// The same for a checksum list that has a signature of its own.
struct VerifySums {
  Trust trust;
  Mode mode;
  FileSelection files;
  Allowances allowances;
  std::string sums;
  OptionalPath signature;  // by default, beside the list
};

Outcome run(const Environment& environment, const JobSettings& settings, const VerifyFiles& request);
Outcome run(const Environment& environment, const JobSettings& settings, const VerifyStream& request);
Outcome run(const Environment& environment, const JobSettings& settings, const VerifyBundle& request);
Outcome run(const Environment& environment, const JobSettings& settings, const VerifySums& request);

}  // namespace pqsign
