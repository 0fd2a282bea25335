// Where the log of a seal may be by now, after any number of rotations. Only its content can show that it is there.
#pragma once

#include "engine/io/rotated_logs.h"
#include "engine/jobs/seals/sealing.h"

namespace pqsign {

struct LogSearch {
  std::vector<const ListedLog*> candidates;  // the likeliest first
  std::optional<RotationMark> mark;          // of the newest rotated log that belongs to an earlier generation
  std::vector<const ListedLog*> later;       // those that were rotated after that one, the oldest first
  std::vector<const ListedLog*> doubtful;    // those that may have been, or else were edited
};

// For a generation that has `sealed` lines so far. `previous` gives the seal of the one before, and is seldom called.
// `seals` is the identity that their directory has now.
LogSearch search_for_log(Sealing& sealing, const RotatedLogs& logs, const Checkpoint::Bookmark& bookmark,
                         const std::string& seals, uint64_t sealed, const std::function<Seal()>& previous);

// How many logs since the marked one may be copies that copytruncate made of the live one.
size_t count_possible_copies(const RotatedLogs& logs, const std::optional<RotationMark>& mark);

// For a live log that begins with the sealed lines: whether a doubtful one does too, so that either may be the seal's.
bool may_have_been_copied(Sealing& sealing, const RotatedLogs& logs, const LogSearch& search, const Seal& seal);

// Null unless the file begins with what the seal covers. One that could not be unpacked does not.
std::unique_ptr<GrowingLog> read_if_sealed(Sealing& sealing, File file, const Seal& seal,
                                           const DigestAlgorithm& digest);

// For a log whose file has been removed: whether it was compressed into a form that only another program can read, or
// into any form. A compressor keeps the time of modification.
bool has_unreadable_copy(const RotatedLogs& logs, const GrowingLog& log);
bool has_packed_copy(Sealing& sealing, const GrowingLog& log, const Seal& seal);

}  // namespace pqsign
