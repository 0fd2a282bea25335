// A log that is being sealed: its file, its tree, and how much of it is known to have been read as it stood.
#pragma once

#include "engine/io/live_log.h"
#include "engine/jobs/seals/log_tree.h"

namespace pqsign {

class GrowingLog {
 public:
  GrowingLog(Job& job, File file, const DigestAlgorithm& digest);

  const File& file() const { return file_; }
  const LogTree& tree() const { return tree_; }

  // The whole lines that had been read when the file was last seen to have done nothing but grow.
  const LogPrefix& prefix() const { return prefix_; }

  // These throw InputError if it has done anything else. Only prefix() is of use after that.
  void look();
  void read_on(const Cancellation& cancellation, LogTree::Observer* observer = nullptr);
  void check_at_end() { tree_.check_at_end(); }

  // Gives all of it, with a last line that lacks its LF. No more can be read.
  LogPrefix close();
  bool is_closed() const { return is_closed_; }

  // Whether it still begins with prefix(). It is read again, unless nothing has happened to the file since it was
  // opened.
  bool is_unchanged() const;

  bool was_touched() { return live_ && live_->was_touched(); }
  bool is_named_file() const { return live_ && file_.name() != input_name("-"); }
  bool is_removed() const { return file_.status().st_nlink == 0; }

  // Whether a rotated log will get no more, as of the last look(). A writer that keeps it open and is silent for
  // `linger` is given up, if there is a `later_log` that waits to be sealed.
  bool is_finished(LiveLog::Seconds linger, bool later_log) const;
  bool has_no_writer() const { return live_->writers() == LiveLog::Writers::None; }

 private:
  Job& job_;
  const File file_;
  const FileStamp opened_;
  LogTree tree_;
  std::optional<LiveLog> live_;  // of a regular file
  LogPrefix prefix_;
  bool is_closed_ = false;
};

}  // namespace pqsign
