// A file that is an item of a job, and what the file system said of it when the job was planned.
#pragma once

#include "engine/io/root.h"
#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct InputFile : ListedFile {
  FileStamp stamp;
  const Digest* signed_digest = nullptr;  // by a bundle; the file must match any in its details too
  int error = 0;                          // why it cannot be examined
  bool is_pipe = false;                   // or standard input
  bool named = false;                     // by the request or its manifest, and not found in a tree
  mutable bool was_read = false;

  Label label() const { return {path, line, details ? std::string_view(details->id) : ""}; }
  std::optional<std::string_view> key_id() const;
  std::optional<ByteView> context() const;

  // Why it cannot be read, as far as is known without trying.
  std::optional<Failure> failure() const;
  bool is_missing() const;
};

struct ExamineRules {
  bool confined = false;  // no link may lead outside the root
  bool in_tree = false;
  bool may_be_pipe = false;
};

// Fills in each file's stamp, or why it cannot be an item, unless it has been read; and makes the files known to the
// plan.
void examine(Job& job, const Root& root, std::span<InputFile> files, ExamineRules rules);

// The same on this thread, and without the plan.
void examine_alone(const Root& root, std::span<InputFile> files, ExamineRules rules);

// Throws Error if a file has changed since it was read.
void confirm_unchanged(Job& job, const Root& root, std::span<const InputFile> files);

}  // namespace pqsign
