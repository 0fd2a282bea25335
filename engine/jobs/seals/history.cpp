#include "engine/jobs/seals/history.h"

#include <fmt/core.h>

#include "formats/text/text.h"

namespace pqsign {

History::History(const Seal& seal, const LogTree& log) : seal_(seal), log_(log), sizes_(seal.checkpoints.size()) {
  std::ranges::transform(seal.checkpoints, sizes_.begin(), &Seal::GoodCheckpoint::size);
}

LogTree::Observer History::observer() {
  return {sizes_, [this](const merkle::Subtree& subtree) {
            if (is_complete() || subtree.end() < sizes_[matches_.size()]) return;
            matches_.push_back(log_.root() == seal_.checkpoints[matches_.size()].root);
          }};
}

void History::for_each_range(const std::function<void(const Range&)>& take) const {
  for (size_t first = 0, end = 0; first < sizes_.size(); first = end) {
    end = end_of_range(first);
    take({line_range(first == 0 ? 0 : sizes_[first - 1], sizes_[end - 1]), failure_of(first),
          seal_.checkpoints[first].key});
  }
  if (const Seal::BadCheckpoints* bad = seal_.bad_before(sizes_.size())) {
    take({log_.lines() > seal_.size() ? line_range(seal_.size(), log_.lines()) : Label{seal_.name}, bad->failure()});
  }
}

// One changed or missing line fails every later checkpoint. Those say nothing new, so they share a range.
size_t History::end_of_range(size_t first) const {
  const auto is_absent = [&](size_t i) { return i >= matches_.size(); };
  const auto is_in_doubt = [&](size_t i) { return i > 0 && !is_absent(i) && !matches_[i] && !matches_[i - 1]; };
  if (seal_.bad_before(first) != nullptr) return first + 1;
  size_t end = first + 1;
  while (end < sizes_.size() && seal_.bad_before(end) == nullptr &&
         (is_absent(first) || (is_in_doubt(first) && is_in_doubt(end)))) {
    ++end;
  }
  return end;
}

std::optional<Failure> History::failure_of(size_t checkpoint) const {
  const uint64_t number = seal_.checkpoints[checkpoint].number;
  if (const Seal::BadCheckpoints* bad = seal_.bad_before(checkpoint)) return bad->failure();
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
