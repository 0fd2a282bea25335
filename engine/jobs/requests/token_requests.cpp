#include "engine/jobs/requests/token_requests.h"

#include "engine/jobs/requests/trust_options.h"

namespace pqsign {
namespace {

constexpr const char* usual_token_format = "jws";

}  // namespace

SignTokensRequest::SignTokensRequest(Options& options, const Catalogue& catalogue) {
  constexpr auto purpose = ItemOptions::Purpose::Signing;
  items_.mode.format = usual_token_format;
  items_.describe_mode(options, catalogue.envelopes, purpose);
  options.also_check(
      [this, &options, catalogue] { items_.checked_envelope(options, catalogue.envelopes, Subject::Lines, purpose); });
}

VerifyTokensRequest::VerifyTokensRequest(Options& options, const Catalogue& catalogue) {
  constexpr auto purpose = ItemOptions::Purpose::Verifying;
  describe_trust(options, trust_);
  items_.mode.format = usual_token_format;
  items_.describe_mode(options, catalogue.envelopes, purpose);
  options.also_check([this, &options, catalogue] {
    const Envelope& envelope = items_.checked_envelope(options, catalogue.envelopes, Subject::Lines, purpose);
    check_attainable(options, trust_.requirements, envelope);
  });
}

}  // namespace pqsign
