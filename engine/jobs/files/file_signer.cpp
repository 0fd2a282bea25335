#include "engine/jobs/files/file_signer.h"

#include <algorithm>

#include "formats/text/text.h"

namespace pqsign {

FileSigner::FileSigner(const Shared& shared)
    : shared_(shared), session_(shared.job.session()), reader_(shared.job, shared.root), signer_(session_) {
  if (shared.resume) verifier_.emplace(session_, shared.format.row());
}

// Calls `step(task, slot)` for each task that has not failed. An Error is the failure of that file alone.
template <class Step>
void FileSigner::for_each_sound(Step step) {
  for (size_t i = 0; i < tasks_.size(); ++i) {
    try {
      if (!tasks_[i].failure) step(tasks_[i], slots_[i]);
    } catch (const Error& error) {
      tasks_[i].failure = Failure::of(error);
    }
  }
}

void FileSigner::operator()(std::span<const InputFile> files, const Devices::Device& device, Page& page) {
  tasks_.resize(files.size());
  while (slots_.size() < files.size()) slots_.push_back({shared_.format->wrapper()});

  std::optional<Job::Timer> timer;  // the reader has its own
  signer_.sign(device, files.size(), [&](Signer::Attempt attempt) {
    timer.reset();
    read(files, attempt);
    timer.emplace(shared_.job, Stage::Compute);
    if (shared_.resume) verify_older(device);
    for_each_sound([&](const FileTask& task, Slot& slot) { add(task, slot); });
  });

  timer->next(Stage::Write);
  if (shared_.writer == nullptr) {
    for (size_t i = 0; i < files.size(); ++i) list(tasks_[i], slots_[i], page);
    return;
  }

  std::vector<SignatureQueue::Item> written;
  written.reserve(files.size());
  for (size_t i = 0; i < files.size(); ++i) written.push_back(write(tasks_[i], slots_[i]));
  shared_.queue->add(std::move(written));
}

void FileSigner::read(std::span<const InputFile> files, Signer::Attempt attempt) {
  {
    const Job::Timer timer(shared_.job, Stage::Read);
    for (size_t i = 0; i < files.size(); ++i) tasks_[i].reset(files[i]);
    for_each_sound([&](FileTask& task, Slot& slot) {
      if (attempt == Signer::Attempt::Second && task.file->is_pipe) {
        throw DeviceError("the GPU failed, and a pipe cannot be read again for a signature with a fresh salt",
                          "sign it again, with {--device} cpu");
      }
      prepare(task, slot);
    });
  }
  reader_.read(tasks_);
}

void FileSigner::prepare(FileTask& task, Slot& slot) {
  const InputFile& file = *task.file;
  choose_keys(file, slot.keys);
  if (shared_.writer != nullptr) {
    shared_.writer->check_writable(file);
  } else if (!is_utf8(file.path)) {
    throw InputError("its name is not UTF-8, so JSON cannot hold it", "rename it, or sign it to a .sig file");
  }

  slot.older_is_kept = shared_.resume && ask_about_older(task, slot);
  slot.wrapper->ask(task, {slot.keys, session_.sign_options(), shared_.format.framing_with(file.context())});
}

// Every key signs a file that names none, if the format has room for them.
void FileSigner::choose_keys(const InputFile& file, KeyList& keys) const {
  const Keyring& ring = session_.keys().ring();
  keys.clear();
  if (file.key_id() || ring.keys().size() > shared_.format.row().most_signers) {
    return keys.push_back(&ring.choose(file.key_id()));
  }
  for (const KnownKey& key : ring.keys()) keys.push_back(&key);
}

bool FileSigner::ask_about_older(FileTask& task, Slot& slot) {
  std::optional<SecretBytes> older = shared_.writer->files().read_own(*task.file);
  slot.older_file = older ? as_text(*older) : "";
  if (!older || session_.sign_options().deterministic) return false;  // only signing shows which signature that is

  if (!slot.older) slot.older.emplace(shared_.format);
  return !slot.older->ask(*verifier_, task, shared_.format.stored_in(std::move(*older)),
                          {.context = task.file->context(), .key_id = task.file->key_id()});
}

void FileSigner::verify_older(const Devices::Device& device) {
  std::vector<Slot*> tried;
  verifier_->begin(device, tasks_.size(), shared_.job.batch_size(device));
  for (size_t i = 0; i < tasks_.size(); ++i) {
    if (tasks_[i].failure || !slots_[i].older_is_kept) continue;
    verifier_->add(slots_[i].older->complete(tasks_[i]), &tasks_[i]);
    tried.push_back(&slots_[i]);
  }

  verifier_->verify([&](size_t item) -> const Opened& { return tried[item]->older->opened(); });
  verifier_->for_each_judgement([&](size_t item, const Judgement& judgement) {
    tried[item]->older_is_kept = judgement.accepted() && std::ranges::equal(judgement.signers, tried[item]->keys, {},
                                                                            &KnownKey::id, &KnownKey::id);
  });
}

// Whether the older file is just what this run makes of those signatures, and not in another form or under another
// certificate.
bool FileSigner::could_have_written(const FileTask& task, Slot& slot) {
  signatures_.clear();
  for (const Claim& claim : slot.older->opened().claims) signatures_.push_back(claim.signature);
  if (signatures_.size() != slot.keys.size()) return false;
  for (size_t key = 0; key < slot.keys.size(); ++key) slot.wrapper->message(task, key);
  return shared_.format->encode(slot.wrapper->wrap(signatures_)) == slot.older_file;
}

void FileSigner::add(const FileTask& task, Slot& slot) {
  slot.tickets.clear();
  slot.older_is_kept = slot.older_is_kept && could_have_written(task, slot);
  if (slot.older_is_kept) return;
  for (size_t key = 0; key < slot.keys.size(); ++key) {
    slot.tickets.push_back(signer_.add(*slot.keys[key], slot.wrapper->message(task, key)));
  }
}

std::span<const ByteView> FileSigner::signatures_of(const Slot& slot) {
  signatures_.clear();
  for (const Ticket ticket : slot.tickets) signatures_.push_back(signer_.signature(ticket));
  return signatures_;
}

void FileSigner::list(const FileTask& task, const Slot& slot, Page& page) {
  Label label = task.file->label();
  const std::string stored_name = shared_.root.stored_name(label.path);
  if (!stored_name.empty()) label.path = stored_name;
  if (task.failure) return shared_.job.failed(page, label, *task.failure);

  try {
    write_list_entry(page.records, label, *slot.keys.front(), signatures_of(slot).front());
    shared_.job.ledger().passed(page, label, slot.keys.front(), task.bytes);
  } catch (const Error& error) {
    shared_.job.failed(page, label, Failure::of(error));
  }
}

SignatureQueue::Item FileSigner::write(const FileTask& task, const Slot& slot) {
  if (task.failure) return {.file = task.file, .failure = task.failure};

  SignatureQueue::Item item{task.file, slot.keys.front(), task.bytes};
  try {
    const Bytes stored = slot.older_is_kept ? Bytes() : slot.wrapper->wrap(signatures_of(slot));
    if (slot.older_is_kept || (shared_.resume && shared_.format->encode(stored) == slot.older_file)) {
      shared_.writer->keep(*task.file);
    } else {
      item.replacement = shared_.writer->write(*task.file, stored);
    }
  } catch (const Error& error) {
    item.failure = Failure::of(error);
  }
  return item;
}

}  // namespace pqsign
