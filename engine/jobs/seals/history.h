// Compares a log with its seal, and gives the verdict on each range of sealed lines.
#pragma once

#include "engine/jobs/seals/log_tree.h"
#include "engine/jobs/seals/seal_file.h"

namespace pqsign {

inline constexpr const char* compressed_log_hint =
    "a name that ends in .gz is read through zlib; give any other log unpacked, as in <(xzcat FILE)";

// The lines after line `after`, up to line `last`.
inline Label line_range(uint64_t after, uint64_t last) { return {.line = after + 1, .last_line = last}; }

class History final : public LogTree::Observer {
 public:
  struct Range {
    Label label;  // the seal file, for a bad checkpoint that concerns no line
    std::optional<Failure> failure;
    const KnownKey* key = nullptr;
  };

  // A caller that only asks whether this is the seal's log can spare the work that follows a difference.
  enum class Extent { EveryCheckpoint, ToFirstDifference };

  // Before any of the log is read.
  History(const Seal& seal, const LogTree& log, Extent extent = Extent::EveryCheckpoint);

  uint64_t next_cut(uint64_t lines) const override;
  void see(const merkle::Subtree& subtree) override { compare_at(subtree.end()); }
  void catch_up() override;

  // Once the log is closed. Only the checkpoint that closes a seal covers a line that lacks its LF.
  void see_end();

  bool wants_more() const { return !is_complete() && !has_given_up_; }

  // Whether the log has reached the last checkpoint.
  bool is_complete() const { return matches_.size() == seal_.checkpoints.size(); }

  // How many checkpoints the log matches before it first differs or ends, and how many lines those cover.
  size_t agreed() const { return agreed_; }
  uint64_t agreed_lines() const { return agreed_ == 0 ? 0 : seal_.checkpoints[agreed_ - 1].size; }

  // Whether the log begins with all that the good checkpoints cover.
  bool agrees() const { return agreed_ == seal_.checkpoints.size(); }

  // Why a log that agrees is still not the one that was closed.
  std::optional<Failure> change_since_closing() const;

  // In order. They cover the sealed lines, and if the seal ends in bad checkpoints, all the rest.
  void for_each_range(const std::function<void(const Range&)>& take) const;

 private:
  void compare_at(uint64_t lines);
  void note(const Digest& root);
  size_t end_of_range(size_t first) const;
  std::optional<Failure> failure_of(size_t checkpoint) const;

  const Seal& seal_;
  const LogTree& log_;
  const Extent extent_;
  std::vector<bool> matches_;  // for each good checkpoint that the log has reached
  size_t reached_ = 0;         // the roots of those that matches_ lacks wait in roots_
  std::unique_ptr<merkle::RootHasher> roots_;
  size_t agreed_ = 0;
  std::atomic<bool> has_given_up_ = false;
};

}  // namespace pqsign
