// What a stream has put into its logs. A log may be changed or removed before the sealer has read it, and then only
// this shows that lines were lost.
#pragma once

#include <vector>

#include "engine/core/hashes/digest.h"
#include "engine/io/file.h"

namespace pqsign {

// It is known by its size where it has been compressed.
struct WholeLog {
  std::string identity;
  uint64_t bytes;
};

class FedLines {
 public:
  // Just after the text was appended.
  void note_written(const File& log, std::string_view text);
  // No more will be.
  void leave(const File& log);

  // Whether each log held what was written to it, when it was left.
  bool were_kept() const { return were_kept_; }
  bool are_among(std::vector<WholeLog> sealed) const;

 private:
  void check_run(const File& log);

  // The latest bytes that were written without another writer's between them.
  uint64_t run_start_ = 0;
  uint64_t run_end_ = 0;
  Hasher run_;

  bool has_written_ = false;  // to the present log
  bool were_kept_ = true;
  std::vector<WholeLog> left_;
};

}  // namespace pqsign
