#include "engine/jobs/requests/request.h"
#include "engine/jobs/seals/proofs.h"

namespace pqsign {
namespace {

class ProveRequest final : public Request {
 public:
  ProveRequest(Options& options, const Catalogue& catalogue) : Request(options, catalogue) {
    options.text({"--lines", "FILE", "The log"}, job_.files.log.path).required();
    options.text({"--seal", "FILE", "Its checkpoints"}, job_.files.seal);
    options.text({"--seal-dir", "DIR", "Or those of all its generations"}, job_.directory).excludes({"--seal"});
    options.number("--line", job_.line, UINT64_MAX, "The line to prove, from 1").required();
    options.text({"-o,--output", "FILE", "Write the proof here, not to standard output"}, job_.output);
    describe_results();
    options.also_check([this] {
      if (job_.files.seal.empty() && !job_.directory) this->options().refuse("{--seal} or {--seal-dir} is required");
    });
  }

  Wording wording() const override { return {.done = "proved", .noun = "line"}; }
  bool writes_standard_output() const override { return job_.output == "-"; }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, job_);
  }

  ProveLine job_;
};

}  // namespace

std::unique_ptr<Request> prove_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<ProveRequest>(options, catalogue);
}

}  // namespace pqsign
