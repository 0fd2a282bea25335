#include "engine/api/c/request.h"

using namespace pqsign;
using namespace pqsign::api;

namespace {

Mode mode_to_sign(Call& call, pqsign_request* request) {
  if (request != nullptr) return request->ready<SignTokensRequest>(call).mode();
  return pqsign_request("sign tokens").ready<SignTokensRequest>(call).mode();
}

}  // namespace

pqsign_code pqsign_measure_tokens(pqsign_engine* engine, const pqsign_key* key, pqsign_request* request,
                                  const pqsign_bytes* payloads, size_t count, int64_t* offsets, pqsign_error* error) {
  return attempt(error, with_spelling({.is_brief = true}, request), [&](Call& call) {
    Session session(session_of(engine), call.environment);
    sign_with(session, key, 0);
    measure_tokens(session, mode_to_sign(call, request), texts_of(payloads, count, "payloads"),
                   array_of(offsets, count + 1, "offsets"));
  });
}

pqsign_code pqsign_sign_tokens(pqsign_engine* engine, const pqsign_key* key, pqsign_request* request,
                               const pqsign_bytes* payloads, size_t count, unsigned flags, const int64_t* offsets,
                               char* tokens, pqsign_error* error) {
  return attempt(error, with_spelling(manner_of(engine, key, count), request), [&](Call& call) {
    Session session(session_of(engine), call.environment);
    sign_with(session, key, flags);
    const std::span<const int64_t> places = array_of(offsets, count + 1, "offsets");
    const ByteSpan room = array_of(reinterpret_cast<uint8_t*>(tokens), std::max<int64_t>(places.back(), 0), "tokens");
    sign_tokens(session, mode_to_sign(call, request), texts_of(payloads, count, "payloads", room), places, room);
  });
}

pqsign_code pqsign_verify_tokens(pqsign_engine* engine, pqsign_request* request, const pqsign_bytes* tokens,
                                 size_t count, bool* valid, pqsign_outcome** outcome, pqsign_error* error) {
  if (outcome != nullptr) *outcome = nullptr;
  const std::span<bool> verdicts(valid, valid != nullptr ? count : 0);
  std::ranges::fill(verdicts, false);
  const Manner manner = with_spelling(manner_of(engine, count <= BatchSizes().cpu), request);
  const pqsign_code code = answer(error, manner, [&](Call& call) {
    Session session(session_of(engine), call.environment);
    const auto& ready = required(request, "request").ready<VerifyTokensRequest>(call);
    const auto verify = [&](pqsign_outcome& made) {
      return verify_tokens(session, ready.trust(), ready.mode(), texts_of(tokens, count, "tokens"),
                           {verdicts, made.verdicts, made.payloads});
    };
    return give_outcome(call, VerdictList::Keeping::All, "there is nothing to verify", outcome, verify);
  });
  if (code > PQSIGN_INCOMPLETE) std::ranges::fill(verdicts, false);
  return code;
}
