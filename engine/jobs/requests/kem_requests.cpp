#include "engine/jobs/kem/kem.h"
#include "engine/jobs/requests/request.h"

namespace pqsign {
namespace {

void describe_inputs(Options& options, Encapsulate& job) {
  options.list({"-p,--public-key", "KEY", "Public key: file, directory, env:NAME or fd:N"}, job.public_keys).required();
  options.number("--count", job.count, uint64_t{1} << 40, "Secrets for each key (default: 1)");
}

void describe_inputs(Options& options, Decapsulate& job) {
  describe_private_keys(options, job.keys);
  options.text({"--jsonl", "FILE", "Records with a ciphertext, one a line"}, job.records).required();
}

template <class KemJob>
class KemRequest final : public Request {
 public:
  KemRequest(Options& options, const Catalogue& catalogue, Wording wording)
      : Request(options, catalogue), wording_(wording) {
    describe_inputs(options, job_);
    options.text({"-o,--output", "FILE", "Write the records here, with mode 0600"}, job_.output);
    describe_results();
  }

  Wording wording() const override { return wording_; }
  bool writes_standard_output() const override { return job_.output == "-"; }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, job_);
  }

  const Wording wording_;
  KemJob job_;
};

}  // namespace

std::unique_ptr<Request> encapsulate_request(Options& options, const Catalogue& catalogue) {
  const Wording wording{"encapsulated", "secret", "secret", "there is no key to encapsulate for"};
  return std::make_unique<KemRequest<Encapsulate>>(options, catalogue, wording);
}

std::unique_ptr<Request> decapsulate_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<KemRequest<Decapsulate>>(options, catalogue, Wording{"decapsulated", "record", "secret"});
}

}  // namespace pqsign
