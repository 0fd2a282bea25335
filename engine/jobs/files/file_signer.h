// One thread's part in signing files: a chunk of them goes in, and their signatures are stored.
#pragma once

#include "engine/jobs/files/file_check.h"
#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/files/signature_list.h"
#include "engine/jobs/files/signature_queue.h"
#include "engine/session/signer.h"

namespace pqsign {

class FileSigner {
 public:
  // What the threads of one job share.
  struct Shared {
    Job& job;
    const Root& root;
    const ChosenFormat& format;
    SignatureWriter* writer;    // null if the signatures go to a list
    SignatureQueue* queue;      // with a writer, takes the verdicts in place of the page
    bool resume;                // an older signature file stays, if the session's policy finds the same keys on it
    bool resign;                // only a file whose older signature that policy accepts is signed
    SignatureList* older_list;  // where those are, if there is no writer
    StampSource stamps;         // may be empty
  };

  explicit FileSigner(const Shared& shared);

  void operator()(std::span<const InputFile> files, const Devices::Device& device, Page& page);

 private:
  // What goes with a task.
  struct Slot {
    std::unique_ptr<FileWrapper> wrapper;
    KeyList keys;
    std::vector<Ticket> tickets;  // one for each key
    std::optional<FileCheck> older;
    std::string older_file;
    SignatureGuard::Approved approved;
    bool older_is_kept = false;  // until it has been verified: whether it may be
  };

  template <class Step>
  void for_each_sound(Step step);

  void read(std::span<const InputFile> files, Signer::Attempt attempt);
  void prepare(FileTask& task, Slot& slot);
  void choose_keys(const InputFile& file, KeyList& keys) const;
  std::optional<SecretBytes> read_older(const InputFile& file) const;
  bool ask_about_older(FileTask& task, Slot& slot);
  std::optional<Failure> ask_about_replaced(FileTask& task, Slot& slot);
  void admit(FileTask& task, Slot& slot, const Judgement& judgement) const;
  bool stays_with_co_signers(const Slot& slot) const;
  void verify_older(const Devices::Device& device);
  bool could_have_written(const FileTask& task, Slot& slot);
  Bytes with_older_stamps(Bytes stored, const Slot& slot) const;
  Bytes stamped(const Bytes& stored, const StampSource& source) const;
  void add(FileTask& task, Slot& slot);
  std::span<const ByteView> signatures_of(const Slot& slot);
  Bytes wrapped(const Slot& slot);
  void list(const FileTask& task, const Slot& slot, Page& page);
  std::span<const Claim> replaced_claims(const Slot& slot) const;
  SignatureQueue::Item write(const FileTask& task, const Slot& slot);

  const Shared& shared_;
  Session& session_;
  FileReader reader_;
  Signer signer_;
  std::optional<Verifier> verifier_;  // of older signatures
  std::optional<SignatureList::Finder> older_entries_;
  std::vector<FileTask> tasks_;
  std::vector<Slot> slots_;
  std::vector<ByteView> signatures_;
};

}  // namespace pqsign
