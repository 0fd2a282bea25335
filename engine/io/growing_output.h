// An output that is added to in place, by one run at a time.
#pragma once

#include "engine/io/file.h"

namespace pqsign {

class GrowingOutput {
 public:
  // Creates the file if it is absent. Throws Error if another run has it open.
  explicit GrowingOutput(const std::string& path);

  // Reads what it holds, from the start.
  File reader() const;

  void cut_to(uint64_t size);

  // The text is on the disk when this returns. After an Error the file is as it was, unless the disk refuses that too.
  void append(std::string_view text);

 private:
  File file_;
  uint64_t size_ = 0;
};

}  // namespace pqsign
