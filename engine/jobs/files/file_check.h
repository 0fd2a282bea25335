// One file's way from what is stored for it to a verifier.
#pragma once

#include "engine/jobs/files/chosen_format.h"
#include "engine/session/verifier.h"

namespace pqsign {

// It is used again for the next file, and must not move meanwhile.
class FileCheck {
 public:
  // What a manifest or a list of signatures says of the file.
  struct Listed {
    std::optional<ByteView> context;
    std::optional<std::string_view> key_id;
    std::optional<std::string_view> alg;
  };

  explicit FileCheck(const ChosenFormat& format) : format_(format), opener_(format->opener()) {}

  // Before the file is read: asks `content` for all that is needed, or says why it fails anyhow. Throws Error.
  std::optional<Failure> ask(Verifier& verifier, Content& content, Bytes stored, const Listed& listed);

  // After it has been read: what to give the verifier.
  const Opened& complete(const Content& content);

  const Opened& opened() const { return opened_; }

 private:
  void hold_to_entry();

  const ChosenFormat& format_;
  std::unique_ptr<FileOpener> opener_;
  Opened opened_;
  std::optional<std::string> key_id_;
  std::optional<std::string> alg_;
};

// The whole way, under the session's policy, for a text that is already in memory.
Judgement judge_text(Session& session, const ChosenFormat& format, ByteView text, Bytes stored);

// The same for a file that holds its text in a clear signature.
struct JudgedText {
  SecretBytes text;
  Judgement judgement;
};
JudgedText judge_clear_text(Session& session, const ChosenFormat& format, SecretBytes file);

}  // namespace pqsign
