// What keys sign for themselves: a self-signed certificate, and requests.
#pragma once

#include "engine/jobs/run/job.h"
#include "formats/certificates/purpose.h"
#include "formats/text/time.h"

namespace pqsign {

struct CreateCertificate {
  SigningKeySources keys;
  std::string subject;
  std::vector<std::string> names;
  pki::Purposes purposes;
  When expires;
  std::string output = "-";
};

// In the subject and the names, {n} stands for each key's number, from 1, and {id} for the first 32 digits of its id.
struct RequestCertificates {
  SigningKeySources keys;
  std::string subject;
  std::vector<std::string> names;
  std::string output = "-";
};

Outcome run(Session& session, const JobSettings& settings, const CreateCertificate& request);
Outcome run(Session& session, const JobSettings& settings, const RequestCertificates& request);

}  // namespace pqsign
