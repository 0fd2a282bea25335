// One call of the library, which is a guest in another's process.
//
// Its work runs on a thread of its own, while the caller's thread attends to the watcher. So it has the stack that it
// needs, can be stopped, and changes nothing that CUDA or libcrypto keep for the caller's thread. Brief work, which
// could not afford a new thread, stays on the caller's wherever that comes to the same.
#pragma once

#include <map>
#include <mutex>

#include "engine/api/c/boundary.h"
#include "engine/io/environment.h"

namespace pqsign::api {

// It is defined apart, so that a test can link another.
Catalogue builtin_catalogue();

// By the option that names the source of each on the command line.
using Secrets = std::map<std::string, SecretBytes, std::less<>>;

// Keeps what the engine says, for the caller's thread, and answers its questions with what the caller has given.
class Mailbox final : public Listener {
 public:
  struct Warning {
    std::string message;
    Hint hint;
  };

  void warning(const std::string& message, const Hint& hint) override;
  std::vector<Warning> take_warnings();

  void job_failed(const std::exception& cause) override;
  const std::optional<Result>& first_failure() const { return first_failure_; }

  std::optional<SecretBytes> ask_passphrase(const std::string& key_name, bool is_new) override;
  std::optional<SecretBytes> ask_pin(const std::string& key_name) override;

  KeyOrigins key_origins() const override { return origins; }

  Spelling spelling = library_name;
  Secrets secrets;
  KeyOrigins origins;

 private:
  std::mutex mutex_;
  std::vector<Warning> warnings_;
  std::optional<Result> first_failure_;
};

// Whatever refers to its environment after it has returned must keep it alive.
struct Call : std::enable_shared_from_this<Call> {
  Mailbox mailbox;
  Cancellation cancellation;
  const Environment environment{builtin_catalogue(), mailbox, cancellation};
};

struct Manner {
  bool is_brief = false;       // it takes some milliseconds at most, and no GPU
  Mailbox* devices = nullptr;  // that of the engine, if it has one
  Spelling spelling = library_name;
};

// Runs `work`, and gives the caller its warnings, and its result or its exception.
pqsign_code answer(pqsign_error* error, const Manner& manner, const std::function<Result(Call&)>& work) noexcept;

// The same for work that fails only by throwing.
pqsign_code attempt(pqsign_error* error, const Manner& manner, const std::function<void(Call&)>& work) noexcept;

}  // namespace pqsign::api
