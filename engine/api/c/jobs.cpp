#include <fmt/core.h>

#include "engine/api/c/handles.h"
#include "engine/jobs/requests/request.h"
#include "formats/text/text.h"

struct pqsign_outcome {  // NOLINT(readability-identifier-naming): the C API's name
  pqsign::Outcome outcome;
  std::vector<std::string> failures;
};

namespace pqsign::api {
namespace {

class JobListener final : public Listener {
 public:
  explicit JobListener(const pqsign_bytes* passphrase) : passphrase_(passphrase) {}

  void job_failed(const std::exception& cause) override {
    if (!cause_) cause_ = Result::of(cause);
  }

  std::optional<SecretBytes> ask_passphrase(const std::string& /*key_name*/, bool /*is_new*/) override {
    if (passphrase_ == nullptr) throw KeyError("the key is encrypted, and no passphrase was given");
    const ByteView given = view_of(*passphrase_);
    return SecretBytes(given.begin(), given.end());
  }

  Result result(const pqsign_outcome& ended) const {
    const ExitStatus status = ended.outcome.exit_status();
    if (status == ExitStatus::Success) return {};
    if (status == ExitStatus::Trouble && cause_) return *cause_;
    const std::vector<std::string>& failures = ended.failures;
    const std::string more = failures.size() > 1 ? fmt::format(" (and {} more)", failures.size() - 1) : "";
    return {static_cast<pqsign_code>(status), failures.empty() ? "there is no file" : failures.front() + more};
  }

 private:
  const pqsign_bytes* passphrase_;
  std::optional<Result> cause_;
};

// The two fields that stand for different options in signing and in verifying.
struct JobKind {
  MakeRequest make_request;
  const char* keys;
  const char* meta;
};

void fill_options(Options& options, const pqsign_job& job, const JobKind& kind) {
  const auto give_path = [&](const char* option, const char* path) {
    if (path != nullptr) options.give(option, path_of(path, field_for(option).c_str()));
  };
  const auto give_paths = [&](const char* option, const char* const* paths) {
    for (; paths != nullptr && *paths != nullptr; ++paths) give_path(option, *paths);
  };
  give_paths(kind.keys, job.keys);
  give_paths("FILE", job.files);
  give_path("--tree", job.tree);
  give_paths("--exclude", job.excludes);
  give_path("--root", job.root);
  give_path("--signature-dir", job.signature_dir);
  give_path("--signatures", job.signatures);
  give_path("--bundle", job.bundle);
  give_paths(kind.meta, job.meta);
  give_paths("--revoked", job.revoked);
  if (job.context != nullptr && *job.context != '\0') options.give("--context", job.context);
  if (job.devices != nullptr) options.give("--device", job.devices);
  if (job.threads != 0) options.give("--threads", std::to_string(job.threads));
  if (job.threshold > 1) options.give("--threshold", std::to_string(job.threshold));
  if (job.follow_links) options.give("--follow-links");
  if (job.force) options.give("--force");
  if (job.ignore_missing) options.give("--ignore-missing");
  if (job.allow_extra) options.give("--allow-extra");
}

pqsign_code run_job(const JobKind& kind, const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  if (outcome != nullptr) *outcome = nullptr;
  return answer(error, [&] {
    if (required(job, "job").size != sizeof(pqsign_job)) throw RequestError("the job's size is not sizeof(pqsign_job)");
    Options options(field_for);
    const std::unique_ptr<Request> request = kind.make_request(options, builtin_catalogue());
    fill_options(options, *job, kind);

    JobListener listener(job->passphrase);
    Session session({builtin_catalogue(), listener, unattended().cancellation}, request->devices());
    FailureList verdicts;
    auto made = std::make_unique<pqsign_outcome>();
    made->outcome = request->run(session, verdicts);
    for (const Failure& failure : verdicts.failures()) made->failures.push_back(printable(failure.reason));
    Result result = listener.result(*made);
    if (outcome != nullptr) *outcome = made.release();
    return result;
  });
}

}  // namespace
}  // namespace pqsign::api

pqsign_code pqsign_sign_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  return pqsign::api::run_job({pqsign::sign_request, "--key", "--meta"}, job, outcome, error);
}

pqsign_code pqsign_verify_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  return pqsign::api::run_job({pqsign::verify_request, "--public-key", "--require"}, job, outcome, error);
}

size_t pqsign_outcome_ok(const pqsign_outcome* outcome) { return outcome != nullptr ? outcome->outcome.report.ok : 0; }

size_t pqsign_outcome_not_checked(const pqsign_outcome* outcome) {
  return outcome != nullptr ? outcome->outcome.report.not_checked : 0;
}

const char* pqsign_outcome_failure(const pqsign_outcome* outcome, size_t index) {
  return outcome != nullptr && index < outcome->failures.size() ? outcome->failures[index].c_str() : nullptr;
}

void pqsign_outcome_free(pqsign_outcome* outcome) { delete outcome; }
