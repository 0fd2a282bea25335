#include "engine/jobs/seals/log_fit.h"

#include <fmt/core.h>

#include <deque>

namespace pqsign {
namespace {

// Each drops out at its first difference, so that the log is soon cut only where its own seal wants it.
class Histories final : public LogTree::Observer {
 public:
  Histories(std::span<const Seal> seals, const LogTree& log) {
    for (const Seal& seal : seals)
      waiting_.push_back(&all_.emplace_back(seal, log, History::Extent::ToFirstDifference));
  }

  uint64_t next_cut(uint64_t lines) const override {
    uint64_t cut = no_cut;
    for (const History& history : all_) cut = std::min(cut, history.next_cut(lines));
    return cut;
  }

  void see(const merkle::Subtree& subtree) override {
    for (History* history : waiting_) history->see(subtree);
    std::erase_if(waiting_, [](const History* history) { return !history->wants_more(); });
  }

  History& operator[](size_t seal) { return all_[seal]; }

 private:
  std::deque<History> all_;
  std::vector<History*> waiting_;
};

std::optional<Failure> misfit_of(const Seal& seal, const History& history, const LogTree& log) {
  if (history.agrees()) return history.change_since_closing();
  const uint64_t end = seal.checkpoints[history.agreed()].size;
  if (log.lines() < end) {
    return Failure{Status::Invalid, fmt::format("it ends after line {}, but {} were sealed", log.lines(), seal.size())};
  }
  return Failure{Status::Invalid,
                 fmt::format("it differs from what was sealed, first within lines {} to {}",
                             std::min(history.agreed_lines() + 1, end), end),
                 "a line there was changed, added, dropped or moved"};
}

}  // namespace

const LogFits::Fit* LogFits::fit_of(size_t seal) const {
  const auto found = std::ranges::lower_bound(fits, seal, {}, &Fit::seal);
  return found != fits.end() && found->seal == seal ? &*found : nullptr;
}

LogFits fit_log(Job& job, const File& log, std::span<const Seal> seals, const DigestAlgorithm& digest) {
  LogTree tree(job, log, digest);
  Histories histories(seals, tree);
  tree.read_whole(histories);
  tree.close();

  LogFits result{.lines = tree.all_lines(), .bytes = tree.bytes(), .looks_compressed = tree.looks_compressed()};
  for (size_t i = 0; i < seals.size(); ++i) {
    History& history = histories[i];
    history.see_end();
    if (history.agreed() == 0) continue;
    std::optional<Failure> failure = misfit_of(seals[i], history, tree);
    if (!failure || history.agreed_lines() > 0) result.fits.push_back({i, history.agreed_lines(), std::move(failure)});
  }
  return result;
}

Failure unsealed_log_failure(const LogFits& log) {
  if (log.looks_compressed) return {Status::Invalid, "it is compressed, and no seal covers it so", compressed_log_hint};
  return {Status::Invalid, "no seal covers it", "it was changed, is another log, or has not been sealed yet"};
}

}  // namespace pqsign
