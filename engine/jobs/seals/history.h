// Compares a log with its seal, and gives the verdict on each range of sealed lines.
#pragma once

#include "engine/jobs/seals/log_tree.h"
#include "engine/jobs/seals/seal_file.h"

namespace pqsign {

// The lines after line `after`, up to line `last`.
inline Label line_range(uint64_t after, uint64_t last) { return {.line = after + 1, .last_line = last}; }

class History {
 public:
  struct Range {
    Label label;  // the seal file, for a bad checkpoint that concerns no line
    std::optional<Failure> failure;
    const KnownKey* key = nullptr;
  };

  History(const Seal& seal, const LogTree& log);

  // To be given to the log as it is read.
  LogTree::Observer observer();

  // Whether the log has reached the last checkpoint.
  bool is_complete() const { return matches_.size() == sizes_.size(); }

  // In order. They cover the sealed lines, and if the seal ends in bad checkpoints, all the rest.
  void for_each_range(const std::function<void(const Range&)>& take) const;

 private:
  size_t end_of_range(size_t first) const;
  std::optional<Failure> failure_of(size_t checkpoint) const;

  const Seal& seal_;
  const LogTree& log_;
  std::vector<uint64_t> sizes_;
  std::vector<bool> matches_;  // for each good checkpoint that the log has reached
};

}  // namespace pqsign
