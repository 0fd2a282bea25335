// The way from a bundle's file to the judge's word on it, and to the files that it then vouches for.
#pragma once

#include "engine/jobs/bundles/release.h"
#include "formats/envelopes/bundle_format.h"

namespace pqsign {

struct BundleCheck {
  const Envelope& row;
  const Mode& mode;
  const PredicateType& predicate_type;
  std::string source;  // what messages call the file
};

struct JudgedBundle {
  Judgement judgement;
  Statement statement;
  std::optional<Error> unreadable;                 // why there is no statement
  bool files_follow = true;                        // even if it is not accepted
  std::map<std::string, KeyList> signers_by_name;  // where it was joined from several

  // Nothing that a text says is used or repeated unless a trusted key has signed it.
  bool has_trusted_signer() const { return !judgement.signers.empty(); }
};

// These throw Error. The second is under the session's policy.
std::vector<std::unique_ptr<Bundle>> read_bundles(Job& job, const BundleCheck& check, const std::string& path);
JudgedBundle judge_bundle(Job& job, const BundleCheck& check, const Bundle& bundle);

// For a job that adds to a bundle: the only one in a file, and the way back to an output that is open. Both throw
// Error.
std::unique_ptr<Bundle> read_bundle_to_extend(Job& job, const BundleCheck& check, const std::string& path);
void write_bundle(const Envelope& row, const Bundle& bundle, PlannedOutput& output);

// Tells the ledger of the policy's verdict. False if the statement's files are not to be looked at.
bool enter_judgement(Job& job, const BundleCheck& check, const JudgedBundle& judged);

}  // namespace pqsign
