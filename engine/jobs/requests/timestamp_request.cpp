#include "engine/jobs/requests/request.h"
#include "engine/jobs/stamps/stamp_files.h"

namespace pqsign {
namespace {

class TimestampRequest final : public Request {
 public:
  TimestampRequest(Options& options, const Catalogue& catalogue) : Request(options, catalogue) {
    options.list({"FILE", "FILE", "Bundles and CMS signatures"}, job_.files).required();
    describe_stamp_service(options, job_.service).required();
    describe_results();
  }

  Wording wording() const override { return {.done = "stamped", .noun = "file"}; }
  bool writes_standard_output() const override { return false; }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, job_);
  }

  StampFiles job_;
};

}  // namespace

std::unique_ptr<Request> timestamp_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TimestampRequest>(options, catalogue);
}

}  // namespace pqsign
