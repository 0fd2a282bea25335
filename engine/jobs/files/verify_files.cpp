#include "engine/jobs/files/verify_files.h"

#include "engine/jobs/files/file_check.h"
#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/files/file_source.h"
#include "engine/jobs/files/signature_files.h"
#include "engine/jobs/files/signature_list.h"

namespace pqsign {
namespace {

class FileVerifier {
 public:
  // What the threads of one job share. The signatures are in `files` or in `list`.
  struct Shared {
    Job& job;
    const Root& root;
    const ChosenFormat& format;
    const SignatureFiles* files = nullptr;
    SignatureList* list = nullptr;
  };

  explicit FileVerifier(const Shared& shared)
      : shared_(shared), reader_(shared.job, shared.root), verifier_(shared.job.session(), shared.format.row()) {
    if (shared.list != nullptr) finder_.emplace(*shared.list);
  }

  void operator()(std::span<const InputFile> files, const Devices::Device& device, Page& page) {
    const size_t batch_size = shared_.job.batch_size(device);
    tasks_.resize(files.size());
    while (checks_.size() < files.size()) checks_.emplace_back(shared_.format);

    while (!files.empty()) {
      std::span<FileTask> tasks;
      const auto read_batch = [&] {
        tasks = prepare_batch(files, batch_size);
        reader_.read(tasks);
      };
      if (finder_) {
        read_batch();  // the list is open already
      } else {
        reader_.open_many(files.size(), read_batch);
      }

      verifier_.begin(device, tasks.size(), batch_size);
      verify(tasks, page);
      files = files.subspan(tasks.size());
    }
  }

 private:
  // A file may have a hash for each of many keys. This takes just enough files to fill a batch and the lanes.
  std::span<FileTask> prepare_batch(std::span<const InputFile> files, size_t batch_size) {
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
    return std::span(tasks_).first(count);
  }

  std::optional<Failure> ask_by_list(FileTask& task, FileCheck& check) {
    const InputFile& file = *task.file;
    const Record* entry = finder_->find(file.label());  // the entry of a missing file is matched too
    if (task.failure) return std::nullopt;
    if (entry == nullptr || !entry->signature)
      return Failure{Status::Missing, "the signature is missing from the list"};

    return check.ask(verifier_, task, {entry->signature->begin(), entry->signature->end()},
                     {file.context(), file.key_id() ? file.key_id() : entry->key_id, entry->alg});
  }

  std::optional<Failure> ask_by_file(FileTask& task, FileCheck& check) {
    const InputFile& file = *task.file;
    if (task.failure) return std::nullopt;
    std::optional<SecretBytes> found = shared_.format.row().signs_within() ? SecretBytes() : shared_.files->read(file);
    if (!found) return missing_signature(shared_.job.environment(), shared_.format, shared_.files->path_of(file));

    return check.ask(verifier_, task, shared_.format.stored_in(std::move(*found)), {file.context(), file.key_id()});
  }

  void verify(std::span<const FileTask> tasks, Page& page) {
    const Job::Timer timer(shared_.job, Stage::Compute);
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (tasks[i].failure) {
        verifier_.add_failed(*tasks[i].failure);
      } else {
        verifier_.add(checks_[i].complete(tasks[i]), &tasks[i]);
      }
    }

    verifier_.verify([&](size_t item) -> const Opened& { return checks_[item].opened(); });
    verifier_.for_each_judgement([&](size_t item, const Judgement& judgement) {
      shared_.job.ledger().judged(page, tasks[item].file->label(), judgement, tasks[item].bytes);
    });
  }

  const Shared& shared_;
  std::optional<SignatureList::Finder> finder_;
  FileReader reader_;
  Verifier verifier_;
  std::vector<FileTask> tasks_;
  std::vector<FileCheck> checks_;
};

void verify_all(const FileVerifier::Shared& shared, const FileList& list) {
  drive_files(shared.job, list.root, list.files, LaneUse::for_signatures(shared.job),
              [&] { return FileVerifier(shared); });
}

void verify_by_list(FileVerifier::Shared shared, const FileList& list, const VerifyFiles& request) {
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

Outcome run(Session& session, const JobSettings& settings, const VerifyFiles& request) {
  return Job::run("verify", session, settings, [&](Job& job) {
    using Kind = SignaturePlace::Kind;
    const SignaturePlace& place = request.place;
    if (place.kind == Kind::File) job.plan().add_signature_input(place.path, "the signature");
    if (place.kind == Kind::List) job.plan().add_signature_input(place.path, "the signature list");
    FileList::plan(job.plan(), request.files);
    job.plan().add_trust(request.trust);

    const ChosenFormat format(job.environment(), request.mode);
    const FileList list(job, request.files,
                        {.signature_files = signature_file_names(place, format),
                         .within = place.kind == Kind::Within ? &format.row() : nullptr,
                         .may_be_pipe = place.kind == Kind::File || place.kind == Kind::Within});
    format->prepare_verifying(job.open_policy(request.trust, request.mode, format.row()));
    job.ledger().remark(job.session().policy().unchecked(format->unchecked()));

    if (place.kind == Kind::List) return verify_by_list({job, list.root, format}, list, request);
    const SignatureFiles files(job, list, place, format);
    verify_all({job, list.root, format, &files}, list);
  });
}

}  // namespace pqsign
