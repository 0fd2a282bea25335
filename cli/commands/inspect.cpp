#include "engine/jobs/inspect/inspect.h"

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/process.h"
#include "engine/jobs/requests/common_options.h"
#include "formats/reports/description.h"

namespace pqsign {
namespace {

class InspectAction final : public Action {
 public:
  explicit InspectAction(Options& options) {
    options.text({"FILE", "FILE", "A file, a directory of keys, -, env:NAME or fd:N"}, job_.source).required();
    options.list({"-p,--public-key", "KEY", "Name these keys' files beside their ids"}, job_.public_keys);
    describe_passphrase(options, job_.passphrase);
    options.flag("--json", json_, "Print JSON");
  }

  int run() override {
    forbid_core_dumps();
    Console console;
    Session session(console.environment(), {});
    TextBuffer text;
    pqsign::run(session, job_, [&](std::string_view object) {
      if (json_)
        return JsonWriter(text).continue_object(object).name("verified").boolean(false).end_object().end_line();
      text += description_in_lines(object) + "\n";
    });
    if (!json_) text += "Nothing was verified: this is only what the file says.\n";
    print(text.view());
    return EXIT_SUCCESS;
  }

 private:
  Inspect job_;
  bool json_ = false;
};

}  // namespace

constexpr Command inspect_command = {
    .name = "inspect",
    .description = "Describe a key, signature, bundle or seal",
    .examples = "pqsign inspect release.pub",
    .make = make_action<InspectAction>,
};

}  // namespace pqsign
