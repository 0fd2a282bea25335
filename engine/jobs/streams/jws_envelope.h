// The envelope of JWS (RFC 9964): each line is the payload of a compact token.
#pragma once

#include <unordered_map>

#include "engine/jobs/request.h"
#include "engine/jobs/streams/line_envelope.h"

namespace pqsign {

inline bool is_jws(const Mode& mode, const StreamSelection& stream) {
  return mode.format.kind == Format::Kind::Jws && stream.content == StreamSelection::Content::Lines;
}

OutputKind tokens_kind();

// What the threads that sign one stream share.
class JwsSigning {
 public:
  // Throws Error if the mode cannot be had with the key.
  JwsSigning(Job& job, const Mode& mode, const KnownKey& key);

  std::unique_ptr<LineWrapper> wrapper() const;

 private:
  Job& job_;
  const KnownKey& key_;
  std::string header_;
};

// What the threads that verify one stream share.
class JwsVerification {
 public:
  // Throws Error if the mode cannot be had with any trusted key.
  JwsVerification(Algorithms algorithms, const Mode& mode, const Policy& policy);

  std::unique_ptr<LineOpener> opener() const;

 private:
  class Opener;

  Algorithms algorithms_;
  const Policy& policy_;
  std::unordered_map<std::string, const KnownKey*> by_thumbprint_;
};

}  // namespace pqsign
