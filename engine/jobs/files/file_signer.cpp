#include "engine/jobs/files/file_signer.h"

#include <algorithm>

#include "formats/text/text.h"

namespace pqsign {

FileSigner::FileSigner(const Shared& shared)
    : shared_(shared), session_(shared.job.session()), reader_(shared.job, shared.root), signer_(session_) {
  if (shared.resume || shared.resign) verifier_.emplace(session_, shared.format.row());
  if (shared.older_list != nullptr) older_entries_.emplace(*shared.older_list);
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
    if (verifier_) verify_older(device);
    for_each_sound([&](FileTask& task, Slot& slot) { add(task, slot); });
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
    if (!verifier_) slot.approved = shared_.writer->guard().check_writable(file);  // else once it is known not to stay
  } else if (!is_utf8(file.path)) {
    throw InputError("its name is not UTF-8, so JSON cannot hold it", "rename it, or sign it to a .sig file");
  }

  slot.older_is_kept = shared_.resign || (shared_.resume && ask_about_older(task, slot));
  if (shared_.resign) task.failure = ask_about_replaced(task, slot);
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

std::optional<SecretBytes> FileSigner::read_older(const InputFile& file) const {
  return shared_.format.row().signs_within() ? SecretBytes() : shared_.writer->files().read_own(file);
}

bool FileSigner::ask_about_older(FileTask& task, Slot& slot) {
  std::optional<SecretBytes> older = read_older(*task.file);
  slot.older_file = older ? as_text(*older) : "";
  if (!older || session_.sign_options().deterministic) return false;  // only signing shows which signature that is

  if (!slot.older) slot.older.emplace(shared_.format);
  return !slot.older->ask(*verifier_, task, shared_.format.stored_in(std::move(*older)),
                          {.context = task.file->context(), .key_id = task.file->key_id()});
}

// A manifest's key_id names the key that is to sign, and so says nothing of the older signature.
std::optional<Failure> FileSigner::ask_about_replaced(FileTask& task, Slot& slot) {
  const InputFile& file = *task.file;
  if (!slot.older) slot.older.emplace(shared_.format);
  if (older_entries_) {
    const Record* entry = older_entries_->find(file.label());
    if (entry == nullptr || !entry->signature)
      return Failure{Status::Missing, "the signature is missing from the list"};
    return slot.older->ask(*verifier_, task, {entry->signature->begin(), entry->signature->end()},
                           {file.context(), entry->key_id, entry->alg});
  }

  const SignatureFiles& files = shared_.writer->files();
  std::optional<SecretBytes> older = read_older(file);
  if (!older) return missing_signature(shared_.job.environment(), shared_.format, files.path_of(file));
  slot.older_file = as_text(*older);
  return slot.older->ask(*verifier_, task, shared_.format.stored_in(std::move(*older)), {.context = file.context()});
}

// A file that its new keys have signed is done.
void FileSigner::admit(FileTask& task, Slot& slot, const Judgement& judgement) const {
  const auto has_signed = [&](const KnownKey* key) {
    return std::ranges::count(judgement.signers, key->id, &KnownKey::id) > 0;
  };
  slot.older_is_kept = std::ranges::all_of(slot.keys, has_signed);
  if (!judgement.accepted()) {
    task.failure = judgement.objections.front();
  } else if (!shared_.format.row().signs_within() && judgement.signers.size() < slot.older->opened().claims.size() &&
             !shared_.job.plan().is_forced()) {
    task.failure = {Status::Error, "it also has a signature that does not count, and that would be lost",
                    "to replace that one too, give {-p} its signer's key, or {--force}"};
  } else if (!slot.older_is_kept && judgement.names.size() > slot.keys.size() && stays_with_co_signers(slot)) {
    task.failure = {Status::Error, "it has more signers than there are new keys, so a signature would be lost",
                    "give {--key} a key of each, or {--force}"};
  } else if (slot.older_is_kept && shared_.stamps && stays_with_co_signers(slot)) {
    task.failure = {Status::Error, "it has co-signers, whose signatures would be lost",
                    "'pqsign timestamp' stamps it as it is"};
  }
}

bool FileSigner::stays_with_co_signers(const Slot& slot) const {
  return shared_.resign && !shared_.format.row().signs_within() && !shared_.job.plan().is_forced() &&
         slot.older->opened().claims.size() > slot.keys.size();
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
    if (shared_.resign) return admit(tasks_[tried[item] - slots_.data()], *tried[item], judgement);
    tried[item]->older_is_kept = judgement.accepted() && std::ranges::equal(judgement.signers, tried[item]->keys, {},
                                                                            &KnownKey::id, &KnownKey::id);
  });
}

// Whether the older file is just what this run makes of those signatures, and not in another form or under another
// certificate.
bool FileSigner::could_have_written(const FileTask& task, Slot& slot) {
  const ChosenFormat& format = shared_.format;
  if (format.row().signs_within()) return shared_.writer->is_in_place() && !slot.wrapper->would_mend();

  signatures_.clear();
  for (const Claim& claim : slot.older->opened().claims) signatures_.push_back(claim.signature);
  if (signatures_.size() != slot.keys.size()) return false;
  const auto gives_older = [&](ByteView stored) { return format.encode(stored, slot.older_file) == slot.older_file; };
  if (format.row().is_salted) return gives_older(format->decode(as_bytes(slot.older_file)));
  for (size_t key = 0; key < slot.keys.size(); ++key) slot.wrapper->message(task, key);
  return gives_older(with_older_stamps(slot.wrapper->wrap(signatures_), slot));
}

// And with the stamp that this run asks for, if they lack it.
Bytes FileSigner::with_older_stamps(Bytes stored, const Slot& slot) const {
  const std::vector<Claim>& claims = slot.older->opened().claims;
  const StampSource next_older = [&](ByteView signature, std::span<const Bytes> held) -> std::optional<Bytes> {
    for (const Claim& claim : claims) {
      if (held.size() < claim.stamps.size() && std::ranges::equal(claim.signature, signature))
        return claim.stamps[held.size()];
    }
    return std::nullopt;
  };
  size_t most = 0;
  for (const Claim& claim : claims) most = std::max(most, claim.stamps.size());
  for (size_t round = 0; round < most; ++round) stored = stamped(stored, next_older);
  return shared_.stamps ? stamped(stored, shared_.stamps) : stored;
}

Bytes FileSigner::stamped(const Bytes& stored, const StampSource& source) const {
  const TextBuffer text =
      shared_.format.row().add_stamps(shared_.job.environment(), {stored.begin(), stored.end()}, source);
  return {text.view().begin(), text.view().end()};
}

void FileSigner::add(FileTask& task, Slot& slot) {
  slot.tickets.clear();
  slot.older_is_kept = slot.older_is_kept &&
                       (shared_.writer == nullptr || stays_with_co_signers(slot) || could_have_written(task, slot));
  if (slot.older_is_kept) return;
  if (verifier_ && shared_.writer != nullptr) slot.approved = shared_.writer->guard().check_writable(*task.file);
  task.failure = slot.wrapper->objection();
  for (size_t key = 0; !task.failure && key < slot.keys.size(); ++key) {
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

  std::optional<Failure> failure = task.failure;
  try {
    if (!failure && !slot.older_is_kept) {
      write_list_entry(page.records, label, *slot.keys.front(), signatures_of(slot).front());
    }
  } catch (const Error& error) {
    failure = Failure::of(error);
  }
  if (older_entries_ && (failure || slot.older_is_kept)) older_entries_->copy_entries(task.file->label(), page.records);

  if (!failure) return shared_.job.ledger().passed(page, label, slot.keys.front(), task.bytes);
  older_entries_ ? shared_.job.ledger().failed(page, label, *failure) : shared_.job.failed(page, label, *failure);
}

Bytes FileSigner::wrapped(const Slot& slot) {
  Bytes stored = slot.wrapper->wrap(signatures_of(slot));
  return shared_.stamps ? stamped(stored, shared_.stamps) : stored;
}

std::span<const Claim> FileSigner::replaced_claims(const Slot& slot) const {
  return shared_.resign ? std::span<const Claim>(slot.older->opened().claims) : std::span<const Claim>();
}

SignatureQueue::Item FileSigner::write(const FileTask& task, const Slot& slot) {
  if (task.failure) return {.file = task.file, .failure = task.failure};

  SignatureQueue::Item item{task.file, slot.keys.front(), task.bytes};
  try {
    const Bytes stored = slot.older_is_kept ? Bytes() : wrapped(slot);
    std::string text = slot.older_is_kept ? "" : shared_.format.encode(stored, slot.older_file);
    if (slot.older_is_kept || (shared_.resume && text == slot.older_file)) {
      shared_.writer->keep(*task.file);
    } else {
      shared_.writer->renew_other_form(*task.file, stored, replaced_claims(slot));
      item.replacement =
          shared_.writer->write(*task.file, stored, {std::move(text), slot.wrapper->replaced_size(), slot.approved});
    }
  } catch (const Error& error) {
    item.failure = Failure::of(error);
  }
  return item;
}

}  // namespace pqsign
