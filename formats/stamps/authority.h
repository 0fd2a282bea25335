// Whose time stamps count, and what one of them shows. libcrypto verifies them, so an authority's key is a classical
// one.
#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/core/base/bytes.h"

namespace pqsign {

// When a signature was stamped, given the stamp's accuracy. In seconds since 1970; both ends belong to it.
struct StampedTime {
  int64_t earliest;
  int64_t latest;
};

// Any thread may use it, once it is filled.
class StampAuthorities {
 public:
  // An authority's own certificate, or that of a CA above it. Throws Error if it can be neither.
  void add(ByteView certificate);
  bool empty() const { return certificates_.empty(); }

  // Empty unless the token is on these very bytes, and is by one of the authorities, whose certificates were valid
  // then. A revoked key is no authority, and a token that holds its certificate counts for nothing.
  using IsRevoked = std::function<bool(const std::string& key_id)>;
  std::optional<StampedTime> attested(ByteView token, ByteView signature, const IsRevoked& is_revoked) const;

 private:
  std::vector<std::shared_ptr<X509>> certificates_;
};

// The certificate within a token that verifies it, whoever's that is. Throws Error, which completes "a time stamp
// that ...", if there is none, or if the token is on other bytes.
Bytes stamp_signer(ByteView token, ByteView signature);

// Whether `token` holds every certificate that `other` does. Throws Error as stamp_signer() does.
bool holds_certificates_of(ByteView token, ByteView other, ByteView signature);

// What it says, whoever made it. Throws Error as stamp_signer() does.
StampedTime claimed_time(ByteView token, ByteView signature);

// Whether `other` may be above the certificate, by way of any intermediates. Throws Error.
bool may_be_below(ByteView certificate, ByteView other);

// A certificate's subject, fit to be shown. Throws Error.
std::string authority_name(ByteView certificate);

}  // namespace pqsign
