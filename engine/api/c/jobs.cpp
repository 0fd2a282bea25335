// The two jobs whose options are the fields of a struct.
#include "engine/api/c/request.h"

namespace pqsign::api {
namespace {

std::string field_for(std::string_view option) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> exceptions = {
      {{"FILE", "files"},
       {"--key", "keys"},
       {"--public-key", "keys"},
       {"-p", "keys"},
       {"--exclude", "excludes"},
       {"--require", "meta"},
       {"--device", "devices"}}};
  for (const auto& [name, field] : exceptions) {
    if (name == option) return std::string(field);
  }
  return library_name(option);
}

// Two of the fields stand for different options in signing and in verifying.
struct JobKind {
  const char* request;
  const char* keys;
  const char* meta;
};

void fill_request(pqsign_request& request, const pqsign_job& job, const JobKind& kind) {
  const auto give = [&](const char* option, const char* value) {
    if (value != nullptr) request.give(option, value);
  };
  const auto give_each = [&](const char* option, const char* const* values) {
    for (; values != nullptr && *values != nullptr; ++values) give(option, *values);
  };
  give_each(kind.keys, job.keys);
  give_each("file", job.files);
  give("tree", job.tree);
  give_each("exclude", job.excludes);
  give("root", job.root);
  give("signature_dir", job.signature_dir);
  give("signatures", job.signatures);
  give("bundle", job.bundle);
  give_each(kind.meta, job.meta);
  give_each("revoked", job.revoked);
  give("device", job.devices);
  if (job.context != nullptr && *job.context != '\0') give("context", job.context);
  if (job.threads != 0) give("threads", std::to_string(job.threads).c_str());
  if (job.threshold > 1) give("threshold", std::to_string(job.threshold).c_str());
  if (job.follow_links) request.give("follow_links", nullptr);
  if (job.force) request.give("force", nullptr);
  if (job.ignore_missing) request.give("ignore_missing", nullptr);
  if (job.allow_extra) request.give("allow_extra", nullptr);
}

pqsign_code run_job(const JobKind& kind, const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  if (outcome != nullptr) *outcome = nullptr;
  return answer(error, {.spelling = field_for}, [&](Call& call) {
    if (required(job, "job").size != sizeof(pqsign_job)) throw RequestError("the job's size is not sizeof(pqsign_job)");
    pqsign_request request(kind.request, field_for);
    fill_request(request, *job, kind);
    if (job->passphrase != nullptr) append(call.mailbox.secrets["--passphrase"], view_of(*job->passphrase));
    return request.run(call, nullptr, VerdictList::Keeping::Failures, outcome);
  });
}

}  // namespace
}  // namespace pqsign::api

pqsign_code pqsign_sign_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  return pqsign::api::run_job({"sign", "key", "meta"}, job, outcome, error);
}

pqsign_code pqsign_verify_files(const pqsign_job* job, pqsign_outcome** outcome, pqsign_error* error) {
  return pqsign::api::run_job({"verify", "public_key", "require"}, job, outcome, error);
}
