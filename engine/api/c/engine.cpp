#include "engine/api/c/handles.h"
#include "engine/device/gpu/cuda.h"
#include "engine/jobs/requests/common_options.h"

namespace pqsign::api {
namespace {

DeviceOptions device_options(const char* devices, unsigned threads) {
  Options options(library_name);
  Tuning tuning;
  tuning.describe(options);
  if (devices != nullptr) options.give("--device", devices);
  if (threads != 0) options.give("--threads", std::to_string(threads));
  refuse_private_key(tuning.devices.names);
  return tuning.devices;
}

bool is_usable(const pqsign_engine* engine) { return engine != nullptr && engine->owner == getpid(); }

}  // namespace

Session& session_of(pqsign_engine* engine) {
  if (is_usable(&required(engine, "engine"))) return engine->session;
  throw RequestError("this engine was opened before fork(), and the child must open its own");
}

Manner manner_of(pqsign_engine* engine, bool is_quick) {
  if (!is_usable(engine)) return {};
  return {.is_brief = is_quick && !engine->may_use_gpu, .devices = &engine->opening->mailbox};
}

Manner manner_of(pqsign_engine* engine, const pqsign_key* key, size_t items) {
  return manner_of(engine, key != nullptr && !key->helper && items <= key->algorithm().batch_sizes.cpu);
}

}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

pqsign_code pqsign_engine_open(const char* devices, unsigned threads, pqsign_engine** engine, pqsign_error* error) {
  if (engine != nullptr) *engine = nullptr;
  return attempt(error, {}, [&](Call& call) {
    required(engine, "engine");
    const DeviceOptions options = device_options(devices, threads);
    const bool may_use_gpu = cuda::built_in() && (options.names == "auto" || options.names.find("cuda") != npos);
    std::unique_ptr<pqsign_engine> made(new pqsign_engine{
        .may_use_gpu = may_use_gpu, .opening = call.shared_from_this(), .session{call.environment, options}});
    made->session.devices();
    *engine = made.release();
  });
}

// In a child, its locks may be held by threads that no longer exist, so it is left as it is.
void pqsign_engine_free(pqsign_engine* engine) {
  if (!is_usable(engine)) return;
  attempt(nullptr, {.is_brief = !engine->may_use_gpu}, [&](Call& /*call*/) { delete engine; });
}
