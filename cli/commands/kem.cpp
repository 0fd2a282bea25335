#include "engine/jobs/kem.h"

#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/summary.h"

namespace pqsign {
namespace {

template <class Request>
class KemCommand {
 protected:
  void add_results(Command command) {
    command.text({"-o,--output", "FILE", "Write the records here, with mode 0600"}, request_.output);
    results_.add_to(command);
  }

  int run_as(std::string_view done, std::string_view noun) const {
    forbid_core_dumps();
    Console console(noun);
    return summarise(pqsign::run(console.environment(), results_.settings(request_.output), request_),
                     {done, noun, "secret", "there is no key to encapsulate for"});
  }

  Request& request() { return request_; }

 private:
  Request request_;
  ResultOptions results_;
};

class EncapsCommand : KemCommand<Encapsulate> {
 public:
  void define(Command command) {
    command.list({"-p,--public-key", "KEY", "Public key: file, directory, env:NAME or fd:N"}, request().public_keys)
        .required();
    command.number("--count", request().count, uint64_t{1} << 40, "Secrets for each key (default: 1)");
    add_results(command);
  }

  int run() const { return run_as("encapsulated", "secret"); }
};

class DecapsCommand : KemCommand<Decapsulate> {
 public:
  void define(Command command) {
    add_private_keys(command, request().keys);
    command.text({"--jsonl", "FILE", "Records with a ciphertext, one a line"}, request().records).required();
    add_results(command);
  }

  int run() const { return run_as("decapsulated", "record"); }
};

}  // namespace

void define_kem(Command program) {
  Command kem =
      program.add_command("kem", "Encapsulate or decapsulate shared secrets", "pqsign kem encaps -p peer.pub");
  kem.add_command("encaps", "Make secrets, and their ciphertexts for a public key",
                  "pqsign kem encaps -p peer.pub --count 1000 -o sent.jsonl")
      .is<EncapsCommand>();
  kem.add_command("decaps", "Recover the secrets of ciphertexts",
                  "pqsign kem decaps -k peer.key --jsonl received.jsonl")
      .is<DecapsCommand>();
}

}  // namespace pqsign
