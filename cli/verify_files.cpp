#include <fmt/core.h>

#include "cli/drivers.h"
#include "cli/file_hasher.h"
#include "cli/signature_list.h"
#include "cli/signature_store.h"
#include "cli/verdicts.h"

namespace pqsign {
namespace {

class FileVerifier {
 public:
  // The signatures are in `store` or in `list`.
  FileVerifier(Job& job, const Root& root, const Keyring& keys, const Mode& mode, const SignatureStore* store,
               SignatureList* list)
      : job_(job), keys_(keys), mode_(mode), store_(store), hasher_(job, root, mode), verdicts_(job) {
    if (list != nullptr) finder_.emplace(*list);
  }

  void operator()(std::span<const InputFile> files, const Devices::Device& device, Results& results) {
    tasks_.resize(files.size());
    signatures_.resize(files.size());
    while (!files.empty()) {
      const size_t count = prepare_batch(files, device.batch_size);
      hasher_.hash(std::span(tasks_).first(count));
      for (size_t i = 0; i < count; ++i) {
        add(tasks_[i], signatures_[i], results);
        if (verdicts_.tries() >= device.batch_size || i + 1 == count) verdicts_.settle(device, results);
      }
      files = files.subspan(count);
    }
  }

 private:
  // A file has a hash for each key that could have signed it. This takes just enough to fill a batch and the lanes.
  size_t prepare_batch(std::span<const InputFile> files, size_t batch_size) {
    const Job::Timer timer(job_, Stage::Read);
    size_t count = 0;
    for (size_t tries = 0; count < files.size() && (tries < batch_size || count < keccak::max_lanes); ++count) {
      prepare(tasks_[count], files[count], signatures_[count]);
      tries += tasks_[count].keys.size();
    }
    return count;
  }

  void add(const FileTask& task, ByteView signature, Results& results) {
    results.bytes += task.bytes;
    verdicts_.add_item(task.file->label());
    if (task.failure) return verdicts_.fail(*task.failure);
    for (size_t key = 0; key < task.keys.size(); ++key) {
      verdicts_.add_try(task.keys[key]->key, task.keys[key]->id, Message::hashed(task.hashes[key]), signature);
    }
  }

  void prepare(FileTask& task, const InputFile& file, Bytes& signature) {
    task.reset(file);
    try {
      const Record* entry = finder_ ? finder_->find(file.label()) : nullptr;  // a missing file's entry is matched too
      if (!task.failure) task.failure = choose_keys(task, entry, signature);
    } catch (const Error& error) {
      if (!task.failure) task.failure = Failure::of(error);
    }
  }

  std::optional<Failure> choose_keys(FileTask& task, const Record* entry, Bytes& signature) {
    Claim claim;
    if (finder_) {
      if (entry == nullptr || !entry->signature)
        return Failure{Status::Missing, "the signature is missing from the list"};
      signature.assign(entry->signature->begin(), entry->signature->end());
      claim = {{}, entry->key_id, entry->alg};
    } else if (std::optional<Bytes> stored = store_->read(*task.file)) {
      signature = std::move(*stored);
    } else {
      return Failure{Status::Missing,
                     fmt::format("the signature is missing: there is no {}", store_->path_of(*task.file))};
    }
    claim.signature = signature;
    if (task.file->details && task.file->details->key_id) claim.key_id = *task.file->details->key_id;
    if (auto failure = keys_.candidates(claim, candidates_)) return failure;
    for (const KnownKey* key : candidates_) task.want(mode_, *key, signature);
    return std::nullopt;
  }

  Job& job_;
  const Keyring& keys_;
  const Mode& mode_;
  const SignatureStore* store_;
  std::optional<SignatureList::Finder> finder_;
  FileHasher hasher_;
  Verdicts verdicts_;
  std::vector<const KnownKey*> candidates_;
  std::vector<FileTask> tasks_;
  std::vector<Bytes> signatures_;
};

}  // namespace

void verify_files(Job& job, const FileList& list, const Keyring& keys, const Mode& mode) {
  if (!job.options().signatures) {
    const SignatureStore store(job, list);
    return drive_files(job, list.files, true,
                       [&] { return FileVerifier(job, list.root, keys, mode, &store, nullptr); });
  }
  SignatureList signatures(job, list.root);
  if (!signatures.found()) return;
  drive_files(job, list.files, true, [&] { return FileVerifier(job, list.root, keys, mode, nullptr, &signatures); });
  if (!job.options().tree) return;
  for (const InputFile& file : list.other_shards) signatures.set_aside(file.path);
  signatures.report_unmatched(0);
}

}  // namespace pqsign
