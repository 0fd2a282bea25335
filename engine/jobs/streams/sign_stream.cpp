#include "engine/jobs/run/driver.h"
#include "engine/jobs/run/mode.h"
#include "engine/jobs/sign.h"
#include "engine/jobs/streams/jws_envelope.h"
#include "engine/jobs/streams/record_envelope.h"
#include "engine/jobs/streams/stream.h"

namespace pqsign {
namespace {

class StreamSigner {
 public:
  StreamSigner(Job& job, const SigningKeys& keys, std::unique_ptr<LineWrapper> wrapper)
      : job_(job), signer_(keys.signer()), wrapper_(std::move(wrapper)) {}

  void operator()(const Lines& lines, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    signer_->begin(device, lines.size());
    wrapper_->add(lines, *signer_);
    timer.next(Stage::Compute);
    signer_->sign();
    timer.next(Stage::Write);
    wrapper_->write(*signer_, page);
  }

 private:
  Job& job_;
  std::unique_ptr<Signer> signer_;
  std::unique_ptr<LineWrapper> wrapper_;
};

OutputKind output_kind_of(const SignStream& request) {
  if (is_jws(request.mode, request.stream)) return tokens_kind();
  return writes_records_back(request) ? signed_records_kind() : signature_list_kind();
}

}  // namespace

Outcome run(const Environment& environment, const JobSettings& settings, const SignStream& request) {
  return Job::run("sign", environment, settings, [&](Job& job) {
    PlannedOutput& output = job.plan().add_output(request.output, output_kind_of(request));
    job.plan().add_keys(request.keys);
    const std::string path = plan_stream(job, request.stream);

    const SigningKeys keys(environment, job.devices(), request.keys);
    job.set_keys(keys.ring());
    if (request.signatures_alone) refuse_list_in_format(request.mode.format);
    std::optional<JwsSigning> tokens;
    if (is_jws(request.mode, request.stream)) {
      tokens.emplace(job, request.mode, keys.ring().keys().front());
    } else {
      check_mode(request.mode, keys.ring().algorithms());
    }
    check_signers(request.mode, keys);
    if (keys.ring().keys().size() > 1 && request.stream.content == StreamSelection::Content::Lines) {
      throw several_keys_without_ids();
    }

    LineReader reader = open_stream(job, path, request.stream, LineReader::Reading::Serial);
    job.ledger().allow_empty();
    job.write_records_to(output);
    drive(job, reader, [&] {
      return StreamSigner(job, keys, tokens ? tokens->wrapper() : record_wrapper(job, request, keys.ring()));
    });
    reader.confirm_unchanged();
    keys.finish();
  });
}

}  // namespace pqsign
