// An output that is added to in place, by one run at a time.
#pragma once

#include "engine/io/file.h"

namespace pqsign {

// Until the file is closed. Throws Error if another run holds the lock.
void lock_against_other_runs(const File& file);

class GrowingOutput {
 public:
  // Creates the file if it is absent, with at most those permissions. Throws Error if another run has it open.
  GrowingOutput(const std::string& path, mode_t permissions);

  const File& file() const { return file_; }

  // Reads what it holds, from the start.
  File reader() const;

  void cut_to(uint64_t size);

  // The text is on the disk when this returns. After an Error the file is as it was, unless the disk refuses that too.
  void append(std::string_view text);

  // Throws Error if another program has changed or removed the file, or has put a copy in its place.
  void check_undisturbed() const;

 private:
  bool has_copy_under_its_name() const;

  File file_;
  FileStamp stamp_;  // as we left it
};

}  // namespace pqsign
