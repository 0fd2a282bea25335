#include "engine/jobs/kem.h"

#include "cli/commands/commands.h"

namespace pqsign {
namespace {

template <class Request>
void add_results_and_run(Command command, Request& request, std::string_view done, std::string_view noun) {
  auto& results = command.keep<ResultOptions>();
  command.text({"-o,--output", "FILE", "Write the records here, with mode 0600"}, request.output);
  results.add_to(command);
  command.runs([&, done, noun] {
    forbid_core_dumps();
    return summarise(run(Console(noun).environment(), results.settings(request.output), request),
                     {done, noun, "secret", "there is no key to encapsulate for"});
  });
}

void define_encaps(Command command) {
  auto& request = command.keep<Encapsulate>();
  command.list({"-p,--public-key", "KEY", "Public key: file, directory, env:NAME or fd:N"}, request.public_keys)
      .required();
  command.number("--count", request.count, uint64_t{1} << 40, "Secrets for each key (default: 1)");
  add_results_and_run(command, request, "encapsulated", "secret");
}

void define_decaps(Command command) {
  auto& request = command.keep<Decapsulate>();
  add_private_keys(command, request.keys);
  command.text({"--jsonl", "FILE", "Records with a ciphertext, one a line"}, request.records).required();
  add_results_and_run(command, request, "decapsulated", "record");
}

}  // namespace

void define_kem(Command program) {
  Command kem =
      program.add_command("kem", "Encapsulate or decapsulate shared secrets", "pqsign kem encaps -p peer.pub");
  define_encaps(kem.add_command("encaps", "Make secrets, and their ciphertexts for a public key",
                                "pqsign kem encaps -p peer.pub --count 1000 -o sent.jsonl"));
  define_decaps(kem.add_command("decaps", "Recover the secrets of ciphertexts",
                                "pqsign kem decaps -k peer.key --jsonl received.jsonl"));
}

}  // namespace pqsign
