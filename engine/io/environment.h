// What the library needs from whoever calls it. It has no state of its own, and prints nothing.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/core/base/failure.h"
#include "engine/core/base/secret.h"
#include "engine/io/cancellation.h"
#include "engine/io/paths.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

// As it was when a key was read from it, or written to it.
struct KeyFile {
  std::string path;
  FileStamp stamp;
};

// Where the keys came from that a caller gives as objects.
struct KeyOrigins {
  std::vector<KeyFile> private_files;
  std::vector<KeyFile> public_files;
  std::map<std::string, std::string> ids_at_helpers;  // by each key's name
};

// Hears how a job goes. Any of the job's threads may call it, and the texts may hold any bytes.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual bool wants_details() const { return false; }
  virtual void detail(const std::string& /*message*/) {}
  virtual void info(const std::string& /*message*/) {}
  virtual void warning(const std::string& /*message*/, const Hint& /*hint*/) {}

  virtual void job_failed(const std::exception& /*cause*/) {}

  // Nothing is written before the first, so until then the process may simply be ended.
  virtual void work_begins() {}
  virtual void progress(uint64_t /*items*/, std::optional<double> /*fraction*/) {}
  virtual void work_ends() {}

  // Results are about to go to an output that someone may be watching.
  virtual void before_results() {}

  // Empty if there is no one to ask. A new passphrase should be asked for twice.
  virtual std::optional<SecretBytes> ask_passphrase(const std::string& /*key_name*/, bool /*is_new*/) { return {}; }
  virtual std::optional<SecretBytes> ask_pin(const std::string& /*key_name*/) { return {}; }

  virtual KeyOrigins key_origins() const { return {}; }
};

// For the devices of a job.
inline auto warnings_to(Listener& listener) {
  return [&listener](const std::string& message) { listener.warning(message, {}); };
}

struct Environment : Catalogue {
  Listener& listener;
  const Cancellation& cancellation;
};

}  // namespace pqsign
