// Time stamps (RFC 3161). A stamp is an authority's signed word that a signature existed at some time.
#pragma once

#include <functional>
#include <optional>

#include "engine/core/base/bytes.h"

namespace pqsign {

// Of one signature. Any more are kept, and not looked at.
constexpr size_t most_stamps = 16;
constexpr size_t largest_stamp_reply = size_t{60} << 10;

// Gives a new stamp for a signature, or nothing if those that it holds are as good. Throws Error.
using StampSource = std::function<std::optional<Bytes>(ByteView signature, std::span<const Bytes> held)>;

// One question to an authority.
class StampRequest {
 public:
  explicit StampRequest(ByteView signature);

  ByteView der() const { return der_; }

  // Throws Error, which completes "the authority ...", unless the reply grants this very request with a token that
  // its own certificate verifies. Whether that certificate is trusted is for a verifier to say.
  Bytes token_in(ByteView reply) const;

 private:
  Bytes signature_;
  uint64_t nonce_ = 0;
  Bytes der_;
};

}  // namespace pqsign
