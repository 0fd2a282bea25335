#include "engine/api/c/handles.h"

namespace pqsign::api {

pqsign_engine& usable(pqsign_engine* engine) {
  if (required(engine, "engine").owner == getpid()) return *engine;
  throw RequestError("this engine was opened before fork(), and the child must open its own");
}

DeviceOptions device_options(const char* devices, unsigned threads) {
  constexpr unsigned most_threads = 1024;
  if (threads > most_threads) throw RequestError("there can be at most " + std::to_string(most_threads) + " threads");
  return {.names = devices != nullptr ? devices : "auto", .threads = threads};
}

}  // namespace pqsign::api

pqsign_code pqsign_engine_open(const char* devices, unsigned threads, pqsign_engine** engine, pqsign_error* error) {
  using namespace pqsign;
  return api::attempt(error, [&] {
    api::required(engine, "engine") = nullptr;
    const auto unheard = [](const std::string& /*warning*/) {};  // that `auto` goes on without a GPU
    *engine = new pqsign_engine{.devices = Devices(api::device_options(devices, threads), unheard)};
  });
}

// In a child, its locks may be held by threads that no longer exist, so it is left as it is.
void pqsign_engine_free(pqsign_engine* engine) {
  if (engine != nullptr && engine->owner == getpid()) delete engine;
}
