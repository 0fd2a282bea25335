#include "engine/jobs/keygen.h"

#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/log.h"
#include "cli/options.h"
#include "cli/process.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

class KeygenCommand {
 public:
  void define(Command command) {
    command.text({"-o,--output", "NAME", "Write NAME.key and NAME.pub"}, request_.name).required();
    add_algorithm(command, request_.algorithm,
                  "ml-dsa-65 (the default), -44, -87; falcon-512,\n-1024; "
                  "slh-dsa-{sha2,shake}-{128,192,256}{s,f};\nml-dsa-{44,65}-ed25519;\n"
                  "ml-kem-512, -768, -1024; or ed25519");
    command.number("--count", request_.count, size_t{1} << 30, "Put N keys into the two files");
    add_passphrase(command, request_.passphrase);
    add_force(command, request_.force);
    tuning_.add_to(command);
  }

  int run() {
    forbid_core_dumps();
    if (request_.name.ends_with('/') || request_.name == "-")
      throw RequestError("-o takes a NAME, for NAME.key and NAME.pub");
    request_.devices = tuning_.devices;
    const std::string first_id = pqsign::run(Console().environment(), request_);
    log::info(fmt::format("wrote {0} to {1}.key and {1}.pub",
                          counted(request_.count, std::string(request_.algorithm->name) + " key"), request_.name));
    if (request_.count == 1) log::info("id " + first_id);
    return EXIT_SUCCESS;
  }

 private:
  MakeKeys request_{.algorithm = &default_algorithm()};
  Tuning tuning_;
};

}  // namespace

void define_keygen(Command program) {
  program.add_command("keygen", "Make a key pair", "pqsign keygen -o release").is<KeygenCommand>();
}

}  // namespace pqsign
