#include <fmt/core.h>

#include "engine/api/c/handles.h"
#include "engine/jobs/sign.h"
#include "engine/jobs/verify.h"
#include "engine/schemes/table.h"
#include "formats/text/text.h"

struct pqsign_outcome {  // NOLINT(readability-identifier-naming): the C API's name
  pqsign::Outcome outcome;
  std::vector<std::string> failures;
};

namespace pqsign::api {
namespace {

class Recorder final : public Listener {
 public:
  Recorder(const pqsign_job& job, std::vector<std::string>& failures) : job_(job), failures_(failures) {}

  void item_failed(const Failure& failure) override { failures_.push_back(printable(failure.reason)); }
  void job_failed(const std::exception& cause) override {
    if (!cause_) cause_ = Result::of(cause);
  }

  std::optional<SecretBytes> ask_passphrase(const std::string& /*key_name*/, bool /*is_new*/) override {
    if (job_.passphrase == nullptr) throw KeyError("the key is encrypted, and no passphrase was given");
    const ByteView given = view_of(*job_.passphrase);
    return SecretBytes(given.begin(), given.end());
  }

  Result result(const Outcome& outcome) const {
    const Conclusion conclusion = outcome.conclusion();
    if (conclusion == Conclusion::Success) return {};
    if (conclusion == Conclusion::Trouble && cause_) return *cause_;
    const std::string more = failures_.size() > 1 ? fmt::format(" (and {} more)", failures_.size() - 1) : "";
    return {static_cast<pqsign_code>(conclusion), failures_.empty() ? "there is no file" : failures_.front() + more};
  }

 private:
  const pqsign_job& job_;
  std::vector<std::string>& failures_;
  std::optional<Result> cause_;
};

OptionalPath optional_path(const char* path, const char* name) {
  return path != nullptr ? OptionalPath(path_of(path, name)) : std::nullopt;
}

std::vector<std::string> list_of(const char* const* list, const char* name) {
  std::vector<std::string> texts;
  for (; list != nullptr && *list != nullptr; ++list) texts.push_back(path_of(*list, name));
  return texts;
}

void refuse_if(bool wrong, const char* message) {
  if (wrong) throw RequestError(message);
}

// A check that the job cannot give is an error, as it is for the command.
void check(const pqsign_job& job) {
  refuse_if(job.size != sizeof(pqsign_job), "the job's size is not sizeof(pqsign_job)");
  refuse_if(list_of(job.keys, "a key").empty(), "the job has no key");
  refuse_if(std::ranges::count(std::array{job.signature_dir, job.signatures, job.bundle}, nullptr) < 2,
            "a job has at most one of signature_dir, signatures and bundle");
  refuse_if(job.tree == nullptr && !list_of(job.excludes, "a glob").empty(), "excludes need a tree");
  const bool has_policy = !list_of(job.meta, "a pair").empty() || job.threshold > 1;
  refuse_if(job.bundle == nullptr && (has_policy || job.ignore_missing || job.allow_extra),
            "meta, threshold, ignore_missing and allow_extra need a bundle");
}

FileSelection files_of(const pqsign_job& job) {
  return {.names = list_of(job.files, "a file's name"),
          .tree = optional_path(job.tree, "tree"),
          .excludes = list_of(job.excludes, "a glob"),
          .follow_links = job.follow_links,
          .root = optional_path(job.root, "root")};
}

SignaturePlace place_of(const pqsign_job& job) {
  if (job.signatures != nullptr) return {SignaturePlace::Kind::List, path_of(job.signatures, "signatures")};
  if (job.signature_dir == nullptr) return {};
  return {SignaturePlace::Kind::Directory, path_of(job.signature_dir, "signature_dir")};
}

Mode mode_of(const pqsign_job& job) {
  if (job.context == nullptr || *job.context == '\0') return {};
  return {.context = job.context};
}

std::multimap<std::string, std::string> pairs_of(const pqsign_job& job) {
  std::multimap<std::string, std::string> pairs;
  for (const std::string& pair : list_of(job.meta, "a pair")) pairs.insert(split_pair(pair));
  return pairs;
}

JobSettings settings_of(const pqsign_job& job) {
  return {.devices = device_options(job.devices, job.threads), .force = job.force};
}

Outcome sign_files(const Environment& environment, const pqsign_job& job) {
  const SigningKeySources keys{.keys = {list_of(job.keys, "a key")}};
  const FileSelection files = files_of(job);
  refuse_if(files.tree && !files.names.empty(), "a job signs a tree or files, and not both");
  refuse_if(job.threshold > 1 || job.ignore_missing || job.allow_extra || !list_of(job.revoked, "a key").empty(),
            "threshold, ignore_missing, allow_extra and revoked are for verifying");
  if (job.bundle == nullptr) {
    return run(environment, settings_of(job),
               SignFiles{.keys = keys, .mode = mode_of(job), .files = files, .place = place_of(job)});
  }
  return run(environment, settings_of(job),
             SignBundle{.keys = keys,
                        .mode = mode_of(job),
                        .files = files,
                        .bundle = path_of(job.bundle, "bundle"),
                        .meta = meta_of(pairs_of(job))});
}

Outcome verify_files(const Environment& environment, const pqsign_job& job) {
  const Trust trust{.keys = list_of(job.keys, "a key"), .revoked = list_of(job.revoked, "a key")};
  const FileSelection files = files_of(job);
  if (job.bundle == nullptr) {
    refuse_if(files.tree && !files.names.empty(), "without a bundle, a job verifies a tree or files, and not both");
    return run(environment, settings_of(job),
               VerifyFiles{.trust = trust, .mode = mode_of(job), .files = files, .place = place_of(job)});
  }
  const Requirements requirements{.threshold = std::max(job.threshold, 1U), .values = pairs_of(job)};
  return run(environment, settings_of(job),
             VerifyBundle{.trust = trust,
                          .requirements = requirements,
                          .mode = mode_of(job),
                          .files = files,
                          .allowances = {job.ignore_missing, job.allow_extra},
                          .bundle = path_of(job.bundle, "bundle")});
}

pqsign_code run_job(Outcome (*work)(const Environment&, const pqsign_job&), const pqsign_job* job,
                    pqsign_outcome** outcome, pqsign_error* error) {
  if (outcome != nullptr) *outcome = nullptr;
  return answer(error, [&] {
    check(required(job, "job"));
    auto made = std::make_unique<pqsign_outcome>();
    Recorder recorder(*job, made->failures);
    const Cancellation never;
    made->outcome = work({builtin_algorithms(), recorder, never}, *job);
    Result result = recorder.result(made->outcome);
    if (outcome != nullptr) *outcome = made.release();
    return result;
  });
}

}  // namespace
}  // namespace pqsign::api

pqsign_code pqsign_sign_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  return pqsign::api::run_job(pqsign::api::sign_files, job, outcome, error);
}

pqsign_code pqsign_verify_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  return pqsign::api::run_job(pqsign::api::verify_files, job, outcome, error);
}

size_t pqsign_outcome_ok(const pqsign_outcome* outcome) { return outcome != nullptr ? outcome->outcome.report.ok : 0; }

size_t pqsign_outcome_not_checked(const pqsign_outcome* outcome) {
  return outcome != nullptr ? outcome->outcome.report.not_checked : 0;
}

const char* pqsign_outcome_failure(const pqsign_outcome* outcome, size_t index) {
  return outcome != nullptr && index < outcome->failures.size() ? outcome->failures[index].c_str() : nullptr;
}

void pqsign_outcome_free(pqsign_outcome* outcome) { delete outcome; }
