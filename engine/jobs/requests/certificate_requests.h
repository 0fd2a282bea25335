// The options of a batch of certificates. They are those that `cert issue` has for its authority.
#pragma once

#include "engine/jobs/certificates/issuing.h"
#include "engine/jobs/requests/options.h"

namespace pqsign {

// Its constructor describes the options, which must outlive it.
class IssueBatchRequest {
 public:
  explicit IssueBatchRequest(Options& options);
  IssueBatchRequest(const IssueBatchRequest&) = delete;
  IssueBatchRequest& operator=(const IssueBatchRequest&) = delete;

  const IssuingSources& sources() const { return sources_; }

 private:
  IssuingSources sources_;
};

}  // namespace pqsign
