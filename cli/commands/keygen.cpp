#include "engine/jobs/keygen.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/log.h"
#include "formats/text/text.h"

namespace pqsign {

void define_keygen(Command program) {
  Command command = program.add_command("keygen", "Make a key pair", "pqsign keygen -o release");
  auto& request = command.keep<MakeKeys>();
  auto& tuning = command.keep<Tuning>();
  request.algorithm = &default_algorithm();
  command.text({"-o,--output", "NAME", "Write NAME.key and NAME.pub"}, request.name).required();
  add_algorithm(command, request.algorithm,
                "ml-dsa-65 (the default), -44, -87; falcon-512,\n-1024; "
                "slh-dsa-{sha2,shake}-{128,192,256}{s,f};\nml-dsa-{44,65}-ed25519;\n"
                "ml-kem-512, -768, -1024; or ed25519");
  command.number("--count", request.count, size_t{1} << 30, "Put N keys into the two files");
  add_passphrase(command, request.passphrase);
  add_force(command, request.force);
  tuning.add_to(command);
  command.runs([&] {
    forbid_core_dumps();
    const std::string& name = request.name;
    if (name.ends_with('/') || name == "-") throw RequestError("-o takes a NAME, for NAME.key and NAME.pub");
    request.devices = tuning.devices;
    const std::string first_id = run(Console().environment(), request);
    const std::string made = counted(request.count, std::string(request.algorithm->name) + " key");
    log::info(fmt::format("wrote {0} to {1}.key and {1}.pub", made, name));
    if (request.count == 1) log::info("id " + first_id);
    return EXIT_SUCCESS;
  });
}

}  // namespace pqsign
