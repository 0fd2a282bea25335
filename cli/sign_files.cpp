#include "cli/drivers.h"
#include "cli/file_hasher.h"
#include "cli/jobs.h"
#include "cli/signature_store.h"
#include "engine/core/signature.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

class FileSigner {
 public:
  // Without a store, the signatures go to the job's output of records.
  FileSigner(Job& job, const Root& root, const Keyring& keys, const Mode& mode, SignatureStore* store)
      : job_(job),
        root_(root),
        keys_(keys),
        mode_(mode),
        store_(store),
        hasher_(job, root, mode),
        batcher_(job.devices().absorber()) {}

  void operator()(std::span<const InputFile> files, const Devices::Device& device, Results& results) {
    try {
      sign(files, device, false);
    } catch (const SaltsSpent&) {
      sign(files, device, true);  // the device has failed, so this goes to the CPU
    }
    const Job::Timer timer(job_, Stage::Write);
    for (size_t i = 0; i < files.size(); ++i) write(i, results);
  }

 private:
  void sign(std::span<const InputFile> files, const Devices::Device& device, bool again) {
    tasks_.resize(files.size());
    older_.resize(job_.options().resume ? files.size() : 0);
    tickets_.assign(files.size(), std::nullopt);
    kept_.assign(files.size(), false);
    {
      const Job::Timer timer(job_, Stage::Read);
      for (size_t i = 0; i < files.size(); ++i) prepare(i, files[i], again);
    }
    hasher_.hash(tasks_);

    const Job::Timer timer(job_, Stage::Compute);
    if (job_.options().resume) keep_those_that_verify(device);
    batcher_.clear();
    for (size_t i = 0; i < files.size(); ++i) {
      const FileTask& task = tasks_[i];
      if (!task.failure && !kept_[i]) tickets_[i] = batcher_.add(task.keys[0]->key, Message::hashed(task.hashes[0]));
    }
    job_.sign(batcher_, device, mode_.sign_options());
  }

  // The task's first hash is for signing. With --resume, a second is for the older signature, if that could be good.
  void prepare(size_t i, const InputFile& file, bool again) {
    FileTask& task = tasks_[i];
    task.reset(file);
    if (task.failure) return;
    try {
      if (again && file.is_pipe) {
        throw RequestError("the GPU failed, and a pipe cannot be read again for a signature with a fresh salt",
                           "sign it again, with --device cpu");
      }
      const bool chooses = file.details && file.details->key_id;
      const KnownKey& key =
          keys_.signer(chooses ? std::optional<std::string_view>(*file.details->key_id) : std::nullopt);
      if (store_ != nullptr) store_->check_writable(file);
      if (store_ == nullptr && !is_utf8(file.path)) {
        throw RequestError("its name is not UTF-8, so JSON cannot hold it", "rename it, or sign it to a .sig file");
      }
      task.want(mode_, key, {});
      if (!job_.options().resume) return;
      older_[i] = store_->read(file).value_or(Bytes());
      if (could_be_signature(key.algorithm(), older_[i])) task.want(mode_, key, older_[i]);
    } catch (const Error& error) {
      task.failure = Failure::of(error);
    }
  }

  void keep_those_that_verify(const Devices::Device& device) {
    batcher_.clear();
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const FileTask& task = tasks_[i];
      if (!task.failure && task.hashes.size() == 2)
        tickets_[i] = batcher_.add(task.keys[1]->key, Message::hashed(task.hashes[1]), older_[i]);
    }
    job_.verify(batcher_, device);
    for (size_t i = 0; i < tasks_.size(); ++i) kept_[i] = tickets_[i] && batcher_.valid(*tickets_[i]);
  }

  void write(size_t i, Results& results) {
    FileTask& task = tasks_[i];
    Label label = task.file->label();
    const std::string name = store_ == nullptr ? root_.stored_name(label.path) : "";
    if (!name.empty()) label.path = name;
    try {
      if (task.failure) return job_.failed(results, label, *task.failure);
      if (kept_[i]) {
        store_->keep(*task.file);
      } else if (store_ != nullptr) {
        store_->write(*task.file, batcher_.signature(*tickets_[i]));
      } else {
        write_signature({results.signatures, label}, *task.keys[0], batcher_.signature(*tickets_[i]));
      }
      results.bytes += task.bytes;
      job_.passed(results, label, task.keys[0]->id);
    } catch (const Error& error) {
      job_.failed(results, label, Failure::of(error));
    }
  }

  Job& job_;
  const Root& root_;
  const Keyring& keys_;
  const Mode& mode_;
  SignatureStore* store_;
  FileHasher hasher_;
  Batcher batcher_;
  std::vector<FileTask> tasks_;
  std::vector<Bytes> older_;
  std::vector<std::optional<Ticket>> tickets_;
  std::vector<bool> kept_;
};

}  // namespace

void sign_files(Job& job, const FileList& list, const Keyring& keys, const Mode& mode) {
  if (list.files.empty() && list.other_shards.empty()) return;
  std::optional<SignatureStore> store;
  if (job.options().signatures) {
    job.write_records_to(*job.options().signatures);
  } else {
    store.emplace(job, list);
  }
  drive_files(job, list.files, true, [&] { return FileSigner(job, list.root, keys, mode, store ? &*store : nullptr); });
  const Job::Timer timer(job, Stage::Write);
  if (store) store->sync();
}

}  // namespace pqsign
