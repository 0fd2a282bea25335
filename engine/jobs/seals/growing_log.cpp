#include "engine/jobs/seals/growing_log.h"

namespace pqsign {
namespace {

// Notes the root of a log's first lines.
class PrefixObserver final : public LogTree::Observer {
 public:
  PrefixObserver(const LogTree& tree, uint64_t lines) : tree_(tree), wanted_(lines) {}

  uint64_t next_cut(uint64_t lines) const override { return lines < wanted_ ? wanted_ : no_cut; }
  void see(const merkle::Subtree& subtree) override {
    if (subtree.end() == wanted_) prefix_ = {wanted_, tree_.root()};
  }

  const LogPrefix& prefix() const { return prefix_; }

 private:
  const LogTree& tree_;
  const uint64_t wanted_;
  LogPrefix prefix_;
};

}  // namespace

GrowingLog::GrowingLog(Job& job, File file, const DigestAlgorithm& digest)
    : job_(job),
      file_(std::move(file)),
      opened_(stamp_of(file_.status())),
      tree_(job, file_, digest),
      prefix_{0, tree_.root()} {
  if (tree_.can_be_read_again()) live_.emplace(file_);
}

void GrowingLog::look() {
  if (live_) live_->check();
}

void GrowingLog::read_on(const Cancellation& cancellation, LogTree::Observer* observer) {
  tree_.read(cancellation, observer);
  look();
  if (tree_.lines() > prefix_.lines) prefix_ = {tree_.lines(), tree_.root()};
}

LogPrefix GrowingLog::close() {
  tree_.close();
  is_closed_ = true;
  return {tree_.all_lines(), tree_.root()};
}

bool GrowingLog::is_unchanged() const {
  if (!live_ || prefix_.lines == 0 || stamp_of(file_.status()) == opened_) return true;
  file_.seek(0);
  const Cancellation never;
  try {
    LogTree again(job_, file_, *prefix_.root.algorithm);
    PrefixObserver observer(again, prefix_.lines);
    again.read(never, &observer);
    return observer.prefix() == prefix_;
  } catch (const InputError&) {
    return false;
  }
}

// Even where no process has the log open, one that writes each line by name gets a moment to learn of the rotation.
bool GrowingLog::is_finished(LiveLog::Seconds linger, bool later_log) const {
  constexpr LiveLog::Seconds moment{1};
  const LiveLog::Seconds quiet = live_->quiet_for();
  if (quiet < std::min(moment, linger)) return false;
  const LiveLog::Writers writers = live_->writers();
  if (writers == LiveLog::Writers::None) return true;
  return quiet >= linger && (later_log || writers == LiveLog::Writers::Unknown);
}

}  // namespace pqsign
