#include "engine/jobs/stamps/stamper.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/stamps/authority.h"

namespace pqsign {

// A later stamp with the same certificates would show nothing that an earlier one does not.
std::optional<Bytes> Stamper::new_stamp(ByteView signature, std::span<const Bytes> held) {
  Bytes stamp = ask(signature);
  if (held.empty()) return stamp;

  const Bytes authority = stamp_signer(stamp, signature);
  const int64_t latest = claimed_time(stamp, signature).latest;
  const auto is_as_good = [&](const Bytes& older) {
    try {
      return stamp_signer(older, signature) == authority && claimed_time(older, signature).latest <= latest &&
             holds_certificates_of(older, stamp, signature);
    } catch (const InputError&) {
      return false;
    }
  };
  if (std::ranges::any_of(held.first(std::min(held.size(), most_stamps)), is_as_good)) return std::nullopt;
  return stamp;
}

Bytes Stamper::ask(ByteView signature) {
  if (const std::lock_guard lock(mutex_); failure_) throw FatalError(*failure_);

  const HttpEndpoint& endpoint = service_.endpoint.value();
  const StampRequest request(signature);
  try {
    return request.token_in(endpoint.post({"application/timestamp-query", request.der(), largest_stamp_reply,
                                           std::chrono::seconds(service_.timeout_seconds)},
                                          cancellation_));
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    failure_ = Error(error.code(), fmt::format("the time-stamping authority at {} {}", endpoint.origin(), error.what()),
                     "try again, or another authority; 'pqsign timestamp' stamps a signature that was made without");
    throw FatalError(*failure_);
  }
}

}  // namespace pqsign
