// The files that a log has become by being rotated, as their names and times tell. An adversary can forge all of that,
// so it says only where to look, and in which order.
#pragma once

#include <span>
#include <vector>

#include "engine/io/file.h"

namespace pqsign {

// It stays with a file that is renamed, and where the file system keeps times of birth, no later file has it.
std::string identity_of(const File& file);

// What tells a rotated log from the others, even an empty one, after it has been renamed and compressed: its time of
// modification, and how many logs up to it have that same time.
struct RotationMark {
  std::pair<time_t, long> modified;
  uint64_t count = 1;
  std::pair<time_t, long> horizon;  // a log that was modified no later than this has been seen already

  // The text of no mark is empty.
  static std::optional<RotationMark> parse(const std::string& text);
  static std::string text_of(const std::optional<RotationMark>& mark);

  // Of the log that was rotated next after the one with the mark `earlier`.
  static RotationMark after(const std::optional<RotationMark>& earlier, const FileStamp& stamp);
};

struct ListedLog {
  enum class Packing { None, Gzip, Unreadable };

  std::string path;
  FileStamp stamp;
  std::string identity;
  Packing packing = Packing::None;
  std::pair<time_t, long> born;  // zero if the file system does not tell

  // Empty if the file has moved since it was listed. Throws Error if it cannot be read.
  File open(const Cancellation* cancellation = nullptr) const;
};

// As they were at one moment.
class RotatedLogs {
 public:
  // They lie beside the log, or in `other_directory`. Throws Error.
  RotatedLogs(const std::string& log, const OptionalPath& other_directory);

  // Whether the same files have the same names.
  bool operator==(const RotatedLogs& other) const;

  // Null while no file has the log's name.
  const ListedLog* live() const { return live_ ? &*live_ : nullptr; }

  // Those that are numbered or dated, as app.log.2.gz, app.1.log and app.log-20270131 are. The oldest comes first.
  std::span<const ListedLog> series() const { return series_; }

  // Those of another naming, and those in the other directory whose names begin with the log's. The newest comes first.
  std::span<const ListedLog> strays() const { return strays_; }

  // Under the log's name, one that rotation gives, or any in the other directory. Else null.
  const ListedLog* find(const std::string& identity) const;

  // How many of the series there are up to and with the marked one. Empty if that is not among them.
  std::optional<size_t> count_up_to(const std::optional<RotationMark>& mark) const;
  std::optional<RotationMark> mark_of_first(size_t count, const std::optional<RotationMark>& earlier) const;

  // Those of the series that were rotated after the marked one. None if that is not among them.
  std::vector<const ListedLog*> after(const std::optional<RotationMark>& mark) const;

  // Those that were written to after the marked one, though no name says that they were rotated after it. Each is
  // either new or an old one that was edited.
  std::vector<const ListedLog*> doubtful(const std::optional<RotationMark>& mark) const;

 private:
  void sort_out(std::string_view name);

  std::optional<ListedLog> live_;
  std::vector<ListedLog> all_;  // that may be rotated logs, by path
  std::vector<ListedLog> series_;
  std::vector<ListedLog> strays_;
};

}  // namespace pqsign
