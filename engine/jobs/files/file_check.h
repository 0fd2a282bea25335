// Checks files against what is stored for them.
#pragma once

#include "engine/jobs/files/file_envelope.h"

namespace pqsign {

// One file's part in a batch. It is used again for the next file.
class FileCheck {
 public:
  FileCheck(const FileEnvelope& envelope, const Policy& policy) : opening_(envelope.opening(policy)) {}

  // Before the file is read. `claim` says what else is known of the signature. Throws Error.
  std::optional<Failure> ask(FileTask& task, Bytes stored, Claim claim) {
    return opening_->ask(task, std::move(stored), claim);
  }

  // After it has been read, or has failed.
  void add_to(Verdicts& verdicts, const FileTask& task) {
    Verdicts::Verdict& verdict = verdicts.add_item(task.file->label());
    verdict.bytes = task.bytes;
    try {
      verdict.failure = task.failure ? task.failure : opening_->add_tries(task, verdicts);
    } catch (const Error& error) {
      verdict.failure = Failure::of(error);
    }
  }

 private:
  std::unique_ptr<FileEnvelope::Opening> opening_;
};

// The same for a text that is already in memory, such as a checksum list.
Verdicts::Verdict check_text(Job& job, const FileEnvelope& envelope, const Policy& policy, ByteView text, Bytes stored);

}  // namespace pqsign
