#include "engine/jobs/keys/keygen.h"

#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/log.h"
#include "cli/process.h"
#include "engine/jobs/requests/common_options.h"

namespace pqsign {
namespace {

class KeygenAction final : public Action {
 public:
  explicit KeygenAction(Options& options) {
    options.text({"-o,--output", "NAME", "Write NAME.key and NAME.pub"}, job_.name).required();
    describe_algorithm(options, builtin_catalogue().algorithms, job_.algorithm,
                       "ml-dsa-65 (the default), -44, -87; falcon-512,\n-1024; "
                       "slh-dsa-{sha2,shake}-{128,192,256}{s,f};\nml-dsa-{44,65}-ed25519;\n"
                       "ml-kem-512, -768, -1024; or ed25519");
    options.number("--count", job_.count, size_t{1} << 30, "Put N keys into the two files");
    describe_passphrase(options, job_.passphrase);
    describe_force(options, job_.force);
    tuning_.describe(options);
    options.also_check([this] {
      if (job_.name.ends_with('/') || job_.name == "-")
        throw RequestError("-o takes a NAME, for NAME.key and NAME.pub");
    });
  }

  int run() override {
    forbid_core_dumps();
    Console console;
    Session session(console.environment(), tuning_.devices);
    const std::string first_id = pqsign::run(session, job_);
    const std::string made = counted(job_.count, std::string(job_.algorithm->name) + " key");
    log::info(fmt::format("wrote {0} to {1}.key and {1}.pub", made, job_.name));
    if (job_.count == 1) log::info("id " + first_id);
    return EXIT_SUCCESS;
  }

 private:
  MakeKeys job_{.algorithm = &default_algorithm()};
  Tuning tuning_;
};

}  // namespace

constexpr Command keygen_command = {
    .name = "keygen",
    .description = "Make a key pair",
    .examples = "pqsign keygen -o release",
    .make = make_action<KeygenAction>,
};

}  // namespace pqsign
