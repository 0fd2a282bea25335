// The envelope of records: a signature goes into its record's own fields, or into an entry of a list.
#pragma once

#include <mutex>
#include <set>

#include "engine/jobs/files/signature_list.h"
#include "engine/jobs/sign.h"
#include "engine/jobs/streams/line_envelope.h"
#include "engine/jobs/verify.h"

namespace pqsign {

bool writes_records_back(const SignStream& request);

std::unique_ptr<LineWrapper> record_wrapper(Job& job, const SignStream& request, const Keyring& keys);

// What the threads that verify one stream of records share.
struct RecordVerification {
  Job& job;
  const VerifyStream& request;
  const Policy& policy;
  SignatureList* list;  // null if each record holds its own signature

  std::mutex mutex;
  std::set<const Algorithm*> algorithms_brought;  // by records that hold their own keys
};

std::unique_ptr<LineOpener> record_opener(RecordVerification& shared);

}  // namespace pqsign
