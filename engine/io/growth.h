// A log may grow while it is read. This notices when it does anything else.
#pragma once

#include <chrono>

#include "engine/io/file.h"

namespace pqsign {

// An append moves the times of a file before its size.
constexpr std::chrono::milliseconds time_for_an_append{100};

InputError shrank_while_read(const std::string& name);

// Whether the path leads to this very file.
bool is_at(const File& file, const std::string& path);

class GrowthWatch {
 public:
  explicit GrowthWatch(const File& file);

  // Throws Error if a regular file has become shorter than it was, or begins otherwise than it did.
  void check(const File& file);

  // The same, and if it was written to without growing. A change in the middle of a file that also grows leaves no
  // sign.
  void check_at_end(const File& file);

 private:
  bool written_without_growing(const File& file) const;

  bool is_regular_;
  FileStamp first_;
  uint64_t largest_size_;
  SecretBytes start_;
};

}  // namespace pqsign
