#include "engine/jobs/run/driver.h"
#include "engine/jobs/run/mode.h"
#include "engine/jobs/streams/jws_envelope.h"
#include "engine/jobs/streams/record_envelope.h"
#include "engine/jobs/streams/stream.h"
#include "engine/jobs/verify.h"

namespace pqsign {
namespace {

class StreamVerifier {
 public:
  StreamVerifier(Job& job, const Policy& policy, std::unique_ptr<LineOpener> opener)
      : job_(job), opener_(std::move(opener)), verdicts_(job, policy) {}

  // A chunk that was cut by its size may hold several batches of lines, and a line may need many tries.
  void operator()(const Lines& lines, const Devices::Device& device, Page& page) {
    const size_t most_tries = 2 * job_.batch_size(device);
    opener_->begin(lines);
    for (auto line = lines.begin(); line != lines.end(); verdicts_.settle(page)) {
      const auto first = line;
      {
        const Job::Timer timer(job_, Stage::Read);
        verdicts_.begin(device, std::min<size_t>(lines.end() - line, most_tries));
        for (; line != lines.end() && verdicts_.tries() < most_tries; ++line) {
          if (line + 1 != lines.end()) lines.prefetch(line[1]);
          opener_->add(lines, *line, verdicts_);
        }
      }
      verdicts_.try_others(most_tries, [&](size_t item) { opener_->add_other_tries(lines, first[item], verdicts_); });
    }
  }

 private:
  Job& job_;
  std::unique_ptr<LineOpener> opener_;
  Verdicts verdicts_;
};

void verify_records(Job& job, const VerifyStream& request, const Policy& policy, LineReader& reader) {
  const Root root(request.stream.root.value_or("."));
  std::optional<SignatureList> list;
  if (request.signatures && !list.emplace(job, root, *request.signatures).exists()) return;
  if (request.stream.content == StreamSelection::Content::Records) {
    reader.allow_for_signatures();
    job.ledger().remark("the fields beside each message are not signed");
  }
  if (request.keys_from_records)
    job.ledger().remark("the records brought their own keys, so no signer was authenticated");

  RecordVerification shared{job, request, policy, list ? &*list : nullptr};
  drive(job, reader, [&] { return StreamVerifier(job, policy, record_opener(shared)); });
  if (request.keys_from_records) {
    job.set_algorithms(std::vector(shared.algorithms_brought.begin(), shared.algorithms_brought.end()));
  }
  if (!list) return;
  list->report_unmatched();
  list->confirm_unchanged();
}

void verify_tokens(Job& job, const JwsVerification& tokens, const Policy& policy, LineReader& reader) {
  reader.allow_for_signatures();
  job.ledger().remark("no claim was checked");
  drive(job, reader, [&] { return StreamVerifier(job, policy, tokens.opener()); });
}

}  // namespace

Outcome run(const Environment& environment, const JobSettings& settings, const VerifyStream& request) {
  return Job::run("verify", environment, settings, [&](Job& job) {
    if (request.signatures) job.plan().add_signature_input(*request.signatures, "the signature list");
    job.plan().add_trust(request.trust);
    const std::string path = plan_stream(job, request.stream);

    const Policy policy(environment, request.trust);
    job.set_keys(policy.trusted());
    if (request.signatures) refuse_list_in_format(request.mode.format);
    std::optional<JwsVerification> tokens;
    StreamSelection stream = request.stream;
    if (is_jws(request.mode, stream)) {
      tokens.emplace(environment.algorithms, request.mode, policy);
      stream.content = StreamSelection::Content::Records;  // tokens too are text, however it was saved
    } else {
      check_mode(request.mode, policy.trusted().algorithms());
    }

    job.begin();
    if (is_absent(path)) return job.ledger().fail_now({path}, {Status::Missing, "the file is missing"});
    LineReader reader = open_stream(job, path, stream, LineReader::Reading::Parallel);
    tokens ? verify_tokens(job, *tokens, policy, reader) : verify_records(job, request, policy, reader);
    reader.confirm_unchanged();
    if (reader.items_read() > 0) job.ledger().allow_empty();  // a shard may have none of them
  });
}

}  // namespace pqsign
