#include "engine/api/c/handles.h"
#include "engine/jobs/requests/common_options.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/table.h"

namespace pqsign::api {
namespace {

DeviceOptions device_options(const char* devices, unsigned threads) {
  Options options(field_for);
  Tuning tuning;
  tuning.describe(options);
  if (devices != nullptr) options.give("--device", devices);
  if (threads != 0) options.give("--threads", std::to_string(threads));
  return tuning.devices;
}

}  // namespace

Catalogue builtin_catalogue() { return {builtin_algorithms(), builtin_envelopes()}; }

// It is never destroyed, since another thread may be in a call while the process exits.
const Environment& unattended() {
  static const Environment* const environment = new Environment{builtin_catalogue(), *new Listener, *new Cancellation};
  return *environment;
}

Session& session_of(pqsign_engine* engine) {
  if (required(engine, "engine").owner == getpid()) return engine->session;
  throw RequestError("this engine was opened before fork(), and the child must open its own");
}

}  // namespace pqsign::api

pqsign_code pqsign_engine_open(const char* devices, unsigned threads, pqsign_engine** engine, pqsign_error* error) {
  using namespace pqsign;
  return api::attempt(error, [&] {
    api::required(engine, "engine") = nullptr;
    std::unique_ptr<pqsign_engine> made(
        new pqsign_engine{.session{api::unattended(), api::device_options(devices, threads)}});
    made->session.devices();
    *engine = made.release();
  });
}

// In a child, its locks may be held by threads that no longer exist, so it is left as it is.
void pqsign_engine_free(pqsign_engine* engine) {
  if (engine != nullptr && engine->owner == getpid()) delete engine;
}
