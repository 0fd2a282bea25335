#include <fmt/core.h>

#include "engine/jobs/files/file_check.h"
#include "engine/jobs/files/file_source.h"
#include "engine/jobs/files/signature_files.h"
#include "engine/jobs/files/signature_list.h"
#include "engine/jobs/run/mode.h"
#include "engine/jobs/verify.h"

namespace pqsign {
namespace {

// What the threads of one job share. The signatures are in `files` or in `list`.
struct Verification {
  Job& job;
  const Root& root;
  const Policy& policy;
  const FileEnvelope& envelope;
  const SignatureFiles* files = nullptr;
  SignatureList* list = nullptr;
};

class FileVerifier {
 public:
  explicit FileVerifier(const Verification& shared)
      : shared_(shared), reader_(shared.job, shared.root), verdicts_(shared.job, shared.policy) {
    if (shared.list != nullptr) finder_.emplace(*shared.list);
  }

  void operator()(std::span<const InputFile> files, const Devices::Device& device, Page& page) {
    const size_t batch_size = shared_.job.batch_size(device);
    tasks_.resize(files.size());
    while (checks_.size() < files.size()) checks_.emplace_back(shared_.envelope, shared_.policy);
    while (!files.empty()) {
      const size_t count = prepare_batch(files, batch_size);
      reader_.read(std::span(tasks_).first(count));
      for (size_t i = 0; i < count; verdicts_.settle(page)) {
        verdicts_.begin(device, count - i);
        for (; i < count && verdicts_.tries() < batch_size; ++i) checks_[i].add_to(verdicts_, tasks_[i]);
      }
      files = files.subspan(count);
    }
  }

 private:
  // A file may have a hash for each of many keys. This takes just enough files to fill a batch and the lanes.
  size_t prepare_batch(std::span<const InputFile> files, size_t batch_size) {
    const Job::Timer timer(shared_.job, Stage::Read);
    size_t count = 0;
    for (size_t hashes = 0; count < files.size() && (hashes < batch_size || count < keccak::max_lanes); ++count) {
      FileTask& task = tasks_[count];
      task.reset(files[count]);
      try {
        std::optional<Failure> failure =
            finder_ ? ask_by_list(task, checks_[count]) : ask_by_file(task, checks_[count]);
        if (!task.failure) task.failure = std::move(failure);
      } catch (const Error& error) {
        if (!task.failure) task.failure = Failure::of(error);
      }
      hashes += task.hashes.size();
    }
    return count;
  }

  std::optional<Failure> ask_by_list(FileTask& task, FileCheck& check) {
    const Record* entry = finder_->find(task.file->label());  // the entry of a missing file is matched too
    if (task.failure) return std::nullopt;
    if (entry == nullptr || !entry->signature)
      return Failure{Status::Missing, "the signature is missing from the list"};
    return check.ask(task, {entry->signature->begin(), entry->signature->end()},
                     {.key_id = task.file->key_id() ? task.file->key_id() : entry->key_id, .alg = entry->alg});
  }

  std::optional<Failure> ask_by_file(FileTask& task, FileCheck& check) const {
    if (task.failure) return std::nullopt;
    if (std::optional<Bytes> stored = shared_.files->read(*task.file)) {
      return check.ask(task, std::move(*stored), {.key_id = task.file->key_id()});
    }
    return missing_signature(shared_.envelope, shared_.files->path_of(*task.file));
  }

  const Verification& shared_;
  std::optional<SignatureList::Finder> finder_;
  FileReader reader_;
  Verdicts verdicts_;
  std::vector<FileTask> tasks_;
  std::vector<FileCheck> checks_;
};

void verify_all(const Verification& shared, const FileList& list) {
  drive_files(shared.job, list.root, list.files, Hashing::InLanes, [&] { return FileVerifier(shared); });
}

void verify_by_list(Verification shared, const FileList& list, const VerifyFiles& request) {
  SignatureList signatures(shared.job, list.root, request.place.path);
  if (!signatures.exists()) return;
  shared.list = &signatures;
  verify_all(shared, list);
  if (request.files.tree) {
    SignatureList::Finder finder(signatures);
    for (const InputFile& file : list.other_shards) finder.set_aside(file.label());
    signatures.report_unmatched();
  }
  signatures.confirm_unchanged();
}

}  // namespace

Outcome run(const Environment& environment, const JobSettings& settings, const VerifyFiles& request) {
  return Job::run("verify", environment, settings, [&](Job& job) {
    using Kind = SignaturePlace::Kind;
    const SignaturePlace& place = request.place;
    if (place.kind == Kind::File) job.plan().add_signature_input(place.path, "the signature");
    if (place.kind == Kind::List) job.plan().add_signature_input(place.path, "the signature list");
    FileList::plan(job.plan(), request.files);
    job.plan().add_trust(request.trust);
    if (place.kind == Kind::List) refuse_list_in_format(request.mode.format);

    const std::unique_ptr<FileEnvelope> envelope = file_envelope(environment, request.mode);
    const FileList list(
        job, request.files,
        {.signature_files = signature_file_names(place, *envelope), .may_be_pipe = place.kind == Kind::File});
    const Policy policy(environment, request.trust);
    job.set_keys(policy.trusted());
    envelope->check_keys(policy.trusted().algorithms());
    job.ledger().remark(std::string(envelope->unchecked()));

    if (place.kind == Kind::List) return verify_by_list({job, list.root, policy, *envelope}, list, request);
    const SignatureFiles files(job, list, place, *envelope);
    verify_all({job, list.root, policy, *envelope, &files}, list);
  });
}

}  // namespace pqsign
