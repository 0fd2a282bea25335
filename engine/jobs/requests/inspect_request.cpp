#include "engine/jobs/inspect/inspect.h"
#include "engine/jobs/requests/request.h"
#include "formats/reports/description.h"

namespace pqsign {
namespace {

class InspectRequest final : public PlainRequest {
 public:
  InspectRequest(Options& options, const Catalogue& catalogue) : PlainRequest(options, catalogue) {
    options.text({"FILE", "FILE", "A file, a directory of keys, -, env:NAME or fd:N"}, job_.source)
        .required()
        .may_be_key();
    options.list({"-p,--public-key", "KEY", "Name these keys' files beside their ids"}, job_.public_keys);
    describe_passphrase(options, job_.passphrase);
    options.flag("--json", json_, "Print JSON");
  }

 private:
  std::string answer(Session& session, bool /*is_printed*/) const override {
    TextBuffer text;
    pqsign::run(session, job_, [&](std::string_view object) {
      if (json_)
        return JsonWriter(text).continue_object(object).name("verified").boolean(false).end_object().end_line();
      text += description_in_lines(object) + "\n";
    });
    if (!json_) text += "Nothing was verified: this is only what the file says.\n";
    return std::string(text.view());
  }

  Inspect job_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Request> inspect_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<InspectRequest>(options, catalogue);
}

}  // namespace pqsign
