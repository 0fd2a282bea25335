#include "engine/jobs/bundles/merge_bundles.h"
#include "engine/jobs/requests/request.h"

namespace pqsign {
namespace {

class MergeRequest final : public Request {
 public:
  MergeRequest(Options& options, const Catalogue& catalogue) : Request(options, catalogue) {
    options.list({"FILE", "FILE", "Copies of one bundle, which others have signed"}, job_.copies).required();
    options.text({"-o,--output", "FILE", "The bundle with all their signatures"}, job_.output).required();
    describe_results();
  }

  Wording wording() const override { return {.done = "merged", .noun = "bundle"}; }
  bool writes_standard_output() const override { return job_.output == "-"; }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, job_);
  }

  MergeBundles job_;
};

}  // namespace

std::unique_ptr<Request> merge_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<MergeRequest>(options, catalogue);
}

}  // namespace pqsign
