#include "engine/jobs/batches/certificates.h"

#include "engine/api/c/request.h"

using namespace pqsign;
using namespace pqsign::api;

pqsign_code pqsign_issue_certificates(pqsign_engine* engine, const pqsign_key* key, pqsign_request* request,
                                      const pqsign_bytes* requests, size_t count, unsigned flags, bool* issued,
                                      pqsign_outcome** outcome, pqsign_error* error) {
  if (outcome != nullptr) *outcome = nullptr;
  const std::span<bool> verdicts(issued, issued != nullptr ? count : 0);
  std::ranges::fill(verdicts, false);
  return answer(error, with_spelling(manner_of(engine, false), request), [&](Call& call) {
    required(outcome, "outcome");
    Session session(session_of(engine), call.environment);
    sign_with(session, key, flags);
    const IssuingSources& sources = required(request, "request").ready<IssueBatchRequest>(call).sources();
    const auto issue = [&](pqsign_outcome& made) {
      Outcome summary =
          issue_in_memory(session, sources, texts_of(requests, count, "requests"), made.verdicts, made.payloads);
      for (size_t i = 0; i < verdicts.size(); ++i) verdicts[i] = made.payloads.at(i).has_value();
      return summary;
    };
    return give_outcome(call, VerdictList::Keeping::All, "there is no request", outcome, issue);
  });
}
