// What the opaque types for engines and keys hold.
#pragma once

#include <unistd.h>

#include "engine/api/c/call.h"
#include "engine/jobs/batches/batches.h"

struct pqsign_engine {  // NOLINT(readability-identifier-naming): the C API's name
  const pid_t owner = getpid();
  bool may_use_gpu;
  std::shared_ptr<pqsign::api::Call> opening;  // its mailbox gets the devices' warnings
  pqsign::Session session;                     // each call has one of its own, which shares this one's devices
};

struct pqsign_key {  // NOLINT(readability-identifier-naming): the C API's name
  struct Helper {
    pid_t owner;
    std::shared_ptr<pqsign::api::Call> opening;  // its mailbox has the PIN
  };

  // The files that it was loaded from or saved to, which a job must keep clear of. Any thread may use it.
  class Homes {
   public:
    void add(const std::string& path);
    std::vector<pqsign::KeyFile> files();

   private:
    std::mutex mutex_;
    std::vector<pqsign::KeyFile> files_;
  };

  std::optional<Helper> helper;
  std::shared_ptr<const pqsign::PrivateKeys> keys;  // just this one, which may lack its private half
  std::shared_ptr<const pqsign::Policy> policy;     // that trusts it alone
  pqsign::SecretBytes private_der;                  // as its file holds it, less any encryption; or empty

  // Where the key's file says more than the key does: its certificates' dates, or a private key's other names.
  pqsign::SecretBytes file;
  mutable Homes homes;

  const pqsign::KnownKey& known() const { return keys->ring().keys().front(); }
  const pqsign::Algorithm& algorithm() const { return known().algorithm(); }
};

namespace pqsign::api {

// Throws RequestError for a null engine, and for one that another process opened.
Session& session_of(pqsign_engine* engine);

// For work on the engine's devices. It is brief if the CPU does it all, and it is quick or about a few items.
Manner manner_of(pqsign_engine* engine, bool is_quick);
Manner manner_of(pqsign_engine* engine, const pqsign_key* key, size_t items);

pqsign_key* handle_for(Call& call, Keyring ring, SecretBytes private_der = {}, SecretBytes file = {});
pqsign_key* handle_for(Call& call, Key key, SecretBytes private_der = {});
const Algorithm& algorithm_called(const char* name);

// It wipes the stack that `make` has used.
pqsign_code give_key(pqsign_key** key, pqsign_error* error, const Manner& manner,
                     const std::function<pqsign_key*(Call&)>& make);

// These throw Error unless the key is in memory; and for the last, unless it is that or can be reached.
const SecretBytes& private_der_of(const pqsign_key& key);
SecretBytes private_pem(const pqsign_key& key, const pqsign_bytes* passphrase);
void sign_with(Session& session, const pqsign_key* key, unsigned flags);

SecretBytes public_pem(const pqsign_key& key);

// `written` is where the call will write. Throws RequestError if a text lies there.
Texts texts_of(const pqsign_bytes* first, size_t count, const char* name, ByteView written = {});

}  // namespace pqsign::api
