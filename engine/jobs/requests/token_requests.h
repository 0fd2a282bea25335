// The options of the batches of tokens. They are those that `sign` and `verify` have for the same work on a file.
#pragma once

#include "engine/jobs/batches/tokens.h"
#include "engine/jobs/requests/item_options.h"

namespace pqsign {

// Each constructor describes the options, which must outlive it. What it gives holds once they have been checked.

class SignTokensRequest {
 public:
  SignTokensRequest(Options& options, const Catalogue& catalogue);
  SignTokensRequest(const SignTokensRequest&) = delete;
  SignTokensRequest& operator=(const SignTokensRequest&) = delete;

  const Mode& mode() const { return items_.mode; }

 private:
  ItemOptions items_;
};

class VerifyTokensRequest {
 public:
  VerifyTokensRequest(Options& options, const Catalogue& catalogue);
  VerifyTokensRequest(const VerifyTokensRequest&) = delete;
  VerifyTokensRequest& operator=(const VerifyTokensRequest&) = delete;

  const Mode& mode() const { return items_.mode; }
  const Trust& trust() const { return trust_; }

 private:
  Trust trust_;
  ItemOptions items_;
};

}  // namespace pqsign
