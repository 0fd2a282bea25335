#include "engine/jobs/seals/history.h"

#include <fmt/core.h>

#include "formats/text/text.h"

namespace pqsign {

History::History(const Seal& seal, const LogTree& log, Extent extent) : seal_(seal), log_(log), extent_(extent) {
  compare_at(0);
}

uint64_t History::next_cut(uint64_t lines) const {
  if (has_given_up_) return no_cut;
  const auto next = std::ranges::upper_bound(seal_.checkpoints, lines, {}, &Seal::GoodCheckpoint::size);
  return next == seal_.checkpoints.end() ? no_cut : next->size;
}

void History::see_end() {
  if (seal_.is_closed() && log_.has_unfinished_line() && matches_.size() + 1 == seal_.checkpoints.size()) {
    compare_at(log_.all_lines());
    catch_up();
  }
}

// A caller that stops at the first difference must know of it at once.
void History::compare_at(uint64_t lines) {
  constexpr size_t roots_at_once = 128;
  const std::vector<Seal::GoodCheckpoint>& checkpoints = seal_.checkpoints;
  while (!has_given_up_ && reached_ < checkpoints.size() && checkpoints[reached_].size == lines) {
    ++reached_;
    if (lines == 0 || extent_ == Extent::ToFirstDifference) {
      note(log_.root());
      continue;
    }
    if (!roots_) roots_ = log_.root_hasher();
    roots_->add(log_.tree());
    if (reached_ == matches_.size() + roots_at_once) catch_up();
  }
}

void History::catch_up() {
  if (reached_ == matches_.size()) return;
  for (const Digest& root : roots_->take_roots()) note(root);
}

void History::note(const Digest& root) {
  const bool matches = root == seal_.checkpoints[matches_.size()].root;
  if (matches && agreed_ == matches_.size()) ++agreed_;
  matches_.push_back(matches);
  if (!matches && extent_ == Extent::ToFirstDifference) has_given_up_ = true;
}

std::optional<Failure> History::change_since_closing() const {
  if (!agrees() || !seal_.is_closed() || log_.bytes() == seal_.last->bytes) return std::nullopt;
  if (log_.all_lines() == seal_.size())
    return Failure{Status::Invalid, "its last LF has come or gone since it was closed"};
  return Failure{Status::Invalid,
                 fmt::format("it has gained {} since it was closed at {}",
                             counted(log_.all_lines() - seal_.size(), "line"), seal_.last->created),
                 "if its writer was slow to leave the rotated log, give the sealer a longer {--linger}"};
}

void History::for_each_range(const std::function<void(const Range&)>& take) const {
  const std::vector<Seal::GoodCheckpoint>& checkpoints = seal_.checkpoints;
  for (size_t first = 0, end = 0; first < checkpoints.size(); first = end) {
    end = end_of_range(first);
    const uint64_t after = first == 0 ? 0 : checkpoints[first - 1].size;
    const uint64_t last = checkpoints[end - 1].size;
    const Range range{last > after ? line_range(after, last) : Label{seal_.name}, failure_of(first),
                      checkpoints[first].key};
    const bool says_more = range.failure && (first == agreed_ || seal_.bad_before(first) != nullptr);
    if (last > after || says_more) take(range);
  }
  if (const Seal::BadCheckpoints* bad = seal_.bad_before(checkpoints.size())) {
    take({log_.lines() > seal_.size() ? line_range(seal_.size(), log_.lines()) : Label{seal_.name}, bad->failure()});
  }
}

// One changed or missing line fails every later checkpoint. Those say nothing new, so they share a range.
size_t History::end_of_range(size_t first) const {
  const auto is_absent = [&](size_t i) { return i >= matches_.size(); };
  const auto is_in_doubt = [&](size_t i) { return i > 0 && !is_absent(i) && !matches_[i] && !matches_[i - 1]; };
  if (seal_.bad_before(first) != nullptr) return first + 1;
  size_t end = first + 1;
  while (end < seal_.checkpoints.size() && seal_.bad_before(end) == nullptr &&
         (is_absent(first) || (is_in_doubt(first) && is_in_doubt(end)))) {
    ++end;
  }
  return end;
}

std::optional<Failure> History::failure_of(size_t checkpoint) const {
  const uint64_t number = seal_.checkpoints[checkpoint].number;
  if (const Seal::BadCheckpoints* bad = seal_.bad_before(checkpoint)) return bad->failure();
  if (log_.looks_compressed() && checkpoint >= agreed_) {
    return Failure{Status::Invalid, fmt::format("the log is compressed, and is not what checkpoint {} sealed", number),
                   compressed_log_hint};
  }
  if (checkpoint >= matches_.size()) {
    return Failure{Status::Missing, fmt::format("the log is shorter than checkpoint {}: it has only {}", number,
                                                counted(log_.lines(), "whole line"))};
  }
  if (matches_[checkpoint]) return std::nullopt;
  if (checkpoint > 0 && !matches_[checkpoint - 1]) {
    return Failure{Status::Invalid, "cannot be checked, since the log differs before that"};
  }
  return Failure{Status::Invalid, fmt::format("the log differs from what checkpoint {} sealed", number),
                 "a line there was changed, added, dropped or moved, or the checkpoint is another log's"};
}

}  // namespace pqsign
