// What the opaque types of the C API hold.
#pragma once

#include <unistd.h>

#include "engine/api/c/boundary.h"
#include "engine/session/session.h"

namespace pqsign::api {

Catalogue builtin_catalogue();

// For a call that no one listens to or cancels.
const Environment& unattended();

// Throws RequestError for a null engine, and for one that another process opened.
Session& session_of(pqsign_engine* engine);

}  // namespace pqsign::api

struct pqsign_engine {  // NOLINT(readability-identifier-naming): the C API's name
  const pid_t owner = getpid();
  pqsign::Session session;  // each call has one of its own, which shares this one's devices
};

struct pqsign_key {                                 // NOLINT(readability-identifier-naming): the C API's name
  std::shared_ptr<const pqsign::PrivateKeys> keys;  // just this one, which may lack its private half
  std::shared_ptr<const pqsign::Policy> policy;     // that trusts it alone
  pqsign::SecretBytes private_der;                  // as its file holds it, less any encryption; empty for a public key

  const pqsign::KnownKey& known() const { return keys->ring().keys().front(); }
  const pqsign::Algorithm& algorithm() const { return known().algorithm(); }
};
