// Gives each request of a stream, or each record, a certificate.
#pragma once

#include "engine/jobs/certificates/issuing.h"
#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct IssueCertificates {
  SigningKeySources keys;
  IssuingSources authority;
  OptionalPath requests;  // it has one of these two
  OptionalPath records;
  Shard shard;
  std::string output = "-";
};

Outcome run(Session& session, const JobSettings& settings, const IssueCertificates& request);

}  // namespace pqsign
