// Replaces older signature files in groups: a whole group is synced before any of it is renamed, so that no power cut
// can leave an empty file in place of a good signature. An item's verdict waits for its group, so that no one is told
// of a signature, new or replaced, that is not on the disk.
#pragma once

#include "engine/jobs/files/signature_writer.h"

namespace pqsign {

class SignatureQueue {
 public:
  struct Item {
    const InputFile* file;
    const KnownKey* key = nullptr;
    uint64_t bytes = 0;
    std::optional<Failure> failure;
    std::optional<SignatureWriter::Replacement> replacement;
  };

  SignatureQueue(Job& job, SignatureWriter& writer, std::span<const InputFile> files);
  SignatureQueue(const SignatureQueue&) = delete;
  SignatureQueue& operator=(const SignatureQueue&) = delete;
  ~SignatureQueue();

  // Takes a run of the files. Any thread may call it, in any order.
  void add(std::vector<Item> run);

  // One thread at a time, which must be free to deliver a page. They throw Error if the job cannot go on.
  void advance();
  void finish_group();

 private:
  void abandon(std::span<const Item> items) const;
  void replace(std::span<Item> items) const;

  Job& job_;
  SignatureWriter& writer_;
  const unsigned renamers_;

  std::mutex mutex_;
  std::map<const InputFile*, std::vector<Item>> early_;  // by each run's first file
  const InputFile* next_;

  std::vector<Item> group_;
  size_t waiting_bytes_ = 0;
  std::chrono::steady_clock::time_point group_began_;
};

}  // namespace pqsign
