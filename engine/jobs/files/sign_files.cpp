#include <unistd.h>

#include <algorithm>

#include "engine/jobs/files/file_check.h"
#include "engine/jobs/files/file_source.h"
#include "engine/jobs/files/signature_list.h"
#include "engine/jobs/files/signature_writer.h"
#include "engine/jobs/run/mode.h"
#include "engine/jobs/sign.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// What the threads of one job share.
struct Signing {
  Job& job;
  const Root& root;
  const SigningKeys& keys;
  const FileEnvelope& envelope;
  SignatureWriter* writer;  // null if the signatures go to a list
  const Policy* resumed;    // null unless older signatures are kept where they verify under this
};

class FileSigner {
 public:
  explicit FileSigner(const Signing& shared)
      : shared_(shared), reader_(shared.job, shared.root), signer_(shared.keys.signer()) {
    if (shared.resumed != nullptr) verdicts_.emplace(shared.job, *shared.resumed);
  }

  void operator()(std::span<const InputFile> files, const Devices::Device& device, Page& page) {
    tasks_.resize(files.size());
    while (slots_.size() < files.size()) slots_.push_back({shared_.envelope.wrapping()});
    try {
      sign(files, device, Attempt::First);
    } catch (const SaltsSpent&) {
      sign(files, device, Attempt::Second);  // the device has failed, so this goes to the CPU
    }
    const Job::Timer timer(shared_.job, Stage::Write);
    for (size_t i = 0; i < files.size(); ++i) write(tasks_[i], slots_[i], page);
  }

 private:
  enum class Attempt { First, Second };

  // What goes with a task.
  struct Slot {
    std::unique_ptr<FileEnvelope::Wrapping> wrapping;
    std::optional<FileCheck> older;
    const KnownKey* key = nullptr;
    bool older_is_kept = false;  // until it has been verified: whether it may be
    Ticket ticket{};
  };

  // Calls `step(task, slot)` for each task that has not failed. An Error is the failure of that file alone.
  template <class Step>
  void for_each_sound(Step step) {
    for (size_t i = 0; i < tasks_.size(); ++i) {
      try {
        if (!tasks_[i].failure) step(tasks_[i], slots_[i]);
      } catch (const Error& error) {
        tasks_[i].failure = Failure::of(error);
      }
    }
  }

  void sign(std::span<const InputFile> files, const Devices::Device& device, Attempt attempt) {
    {
      const Job::Timer timer(shared_.job, Stage::Read);
      for (size_t i = 0; i < files.size(); ++i) tasks_[i].reset(files[i]);
      for_each_sound([&](FileTask& task, Slot& slot) { prepare(task, slot, attempt); });
    }
    reader_.read(tasks_);
    if (shared_.resumed != nullptr) verify_older(device);

    const Job::Timer timer(shared_.job, Stage::Compute);
    signer_->begin(device, files.size());
    for_each_sound([&](const FileTask& task, Slot& slot) {
      if (!slot.older_is_kept) slot.ticket = signer_->add(*slot.key, slot.wrapping->message(task));
    });
    signer_->sign();
  }

  void prepare(FileTask& task, Slot& slot, Attempt attempt) const {
    const InputFile& file = *task.file;
    if (attempt == Attempt::Second && file.is_pipe) {
      throw DeviceError("the GPU failed, and a pipe cannot be read again for a signature with a fresh salt",
                        "sign it again, with {--device} cpu");
    }
    slot.key = &shared_.keys.ring().choose(file.key_id());
    if (shared_.writer != nullptr) shared_.writer->check_writable(file);
    if (shared_.writer == nullptr && !is_utf8(file.path)) {
      throw InputError("its name is not UTF-8, so JSON cannot hold it", "rename it, or sign it to a .sig file");
    }
    slot.wrapping->ask(task, *slot.key, shared_.keys.options());
    slot.older_is_kept = shared_.resumed != nullptr && ask_about_older(task, slot);
  }

  bool ask_about_older(FileTask& task, Slot& slot) const {
    std::optional<Bytes> stored = shared_.writer->files().read_own(*task.file);
    if (!stored) return false;
    if (!slot.older) slot.older.emplace(shared_.envelope, *shared_.resumed);
    return !slot.older->ask(task, std::move(*stored), {.key_id = slot.key->id});
  }

  void verify_older(const Devices::Device& device) {
    std::vector<Slot*> tried;
    verdicts_->begin(device, tasks_.size());
    for_each_sound([&](const FileTask& task, Slot& slot) {
      if (!slot.older_is_kept) return;
      slot.older->add_to(*verdicts_, task);
      tried.push_back(&slot);
    });
    const std::span<const Verdicts::Verdict> verdicts = verdicts_->settle();
    for (size_t i = 0; i < tried.size(); ++i) tried[i]->older_is_kept = !verdicts[i].failure;
  }

  void write(const FileTask& task, const Slot& slot, Page& page) const {
    Label label = task.file->label();
    const std::string stored_name = shared_.writer == nullptr ? shared_.root.stored_name(label.path) : "";
    if (!stored_name.empty()) label.path = stored_name;
    if (task.failure) return shared_.job.failed(page, label, *task.failure);
    try {
      if (slot.older_is_kept) {
        shared_.writer->keep(*task.file);
      } else if (const Bytes stored = slot.wrapping->wrap(signer_->signature(slot.ticket)); shared_.writer != nullptr) {
        shared_.writer->write(*task.file, stored);
      } else {
        write_list_entry(begin_record(page.records, label), *slot.key, stored);
      }
      shared_.job.ledger().passed(page, label, slot.key->id, task.bytes);
    } catch (const Error& error) {
      shared_.job.failed(page, label, Failure::of(error));
    }
  }

  const Signing& shared_;
  FileReader reader_;
  std::unique_ptr<Signer> signer_;
  std::optional<Verdicts> verdicts_;  // on older signatures
  std::vector<FileTask> tasks_;
  std::vector<Slot> slots_;
};

class SignFilesJob {
 public:
  SignFilesJob(Job& job, const SignFiles& request)
      : job_(job), request_(request), envelope_(file_envelope(job.environment(), request.mode, request.base64)) {}

  void run() {
    plan();
    const FileList list(job_, request_.files,
                        {.signature_files = signature_file_names(request_.place, *envelope_),
                         .signing = true,
                         .may_be_pipe = request_.place.kind == Kind::File});
    keys_.emplace(job_.environment(), job_.devices(), request_.keys);
    job_.set_keys(keys_->ring());
    envelope_->check_keys(keys_->ring().algorithms());
    check_signers(request_.mode, *keys_);
    envelope_->prepare_signing(keys_->ring());
    if (keys_->ring().keys().size() > 1) require_key_ids(list);
    if (!list.files.empty() || !list.other_shards.empty()) sign(list);
  }

 private:
  using Kind = SignaturePlace::Kind;

  void plan() {
    const SignaturePlace& place = request_.place;
    job_.ledger().treat_missing_as_error();
    if (request_.files.manifest) job_.ledger().set_input_name(input_name(*request_.files.manifest));
    if (place.kind == Kind::List) output_ = &job_.plan().add_output(place.path, signature_list_kind());
    if (place.kind == Kind::File) output_ = &job_.plan().add_output(place.path, single_signature_kind());
    FileList::plan(job_.plan(), request_.files);
    job_.plan().add_keys(request_.keys);
    if (const OptionalPath& certificate = request_.mode.format.certificate) job_.plan().add_public_keys({*certificate});
    if (place.kind == Kind::List) refuse_list_in_format(request_.mode.format);
    if (place.kind == Kind::File && request_.files.names.size() != 1) {
      throw RequestError("a signature file holds the signature of one file");
    }
    if (place.kind == Kind::File && place.path == "-" && !envelope_->is_text() && isatty(STDOUT_FILENO) == 1) {
      throw RequestError("will not write a raw signature to a terminal", "give {-o} FILE, or --base64");
    }
    if (request_.resume && (place.kind == Kind::List || (place.kind == Kind::File && Output::is_live(place.path)))) {
      throw RequestError("only signatures that have regular files of their own can be resumed",
                         "{--resume} needs a file for {-o}");
    }
  }

  OutputKind single_signature_kind() const {
    return {"the signatures", [this](OlderFile& older) {
              const std::string item = Root(request_.files.root.value_or(".")).locate(request_.files.names.front());
              const bool own =
                  destination_of(item + std::string(envelope_->extension())) == real_path(older.file.name());
              return envelope_->objection(older, own ? FileEnvelope::Name::ItemsOwn : FileEnvelope::Name::Chosen,
                                          keys_->ring());
            }};
  }

  static void require_key_ids(const FileList& list) {
    const auto has_key_id = [](const InputFile& file) { return file.key_id().has_value(); };
    if (std::ranges::any_of(list.files, has_key_id) || std::ranges::any_of(list.other_shards, has_key_id)) return;
    throw several_keys_without_ids();
  }

  void sign(const FileList& list) {
    std::optional<SignatureWriter> writer;
    if (request_.place.kind == Kind::List) {
      job_.write_records_to(*output_);
    } else {
      writer.emplace(job_, list, request_.place, *envelope_, keys_->ring(), output_);
    }
    std::optional<Policy> resumed;
    if (request_.resume) resumed.emplace(job_.environment(), keys_->ring());
    const Signing shared{
        job_, list.root, *keys_, *envelope_, writer ? &*writer : nullptr, resumed ? &*resumed : nullptr};
    drive_files(job_, list.root, list.files, Hashing::InLanes, [&] { return FileSigner(shared); });
    const Job::Timer timer(job_, Stage::Write);
    if (writer) writer->sync();
    keys_->finish();
  }

  Job& job_;
  const SignFiles& request_;
  const std::unique_ptr<FileEnvelope> envelope_;
  PlannedOutput* output_ = nullptr;
  std::optional<SigningKeys> keys_;
};

}  // namespace

Outcome run(const Environment& environment, const JobSettings& settings, const SignFiles& request) {
  return Job::run("sign", environment, settings, [&](Job& job) { SignFilesJob(job, request).run(); });
}

}  // namespace pqsign
