// The Merkle tree of a log's lines, built on all cores.
//
// The log is cut into blocks by size alone. A worker hashes the lines that lie within its block, and those that cross
// from block to block are hashed in order, piece by piece. So memory does not depend on the length of a line.
#pragma once

#include "engine/core/hashes/merkle.h"
#include "engine/io/growth.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

class LogTree {
 public:
  // For a caller that needs more than the last root.
  struct Observer {
    std::span<const uint64_t> sizes;                  // in rising order; the tree will have each of them on its way
    std::function<void(const merkle::Subtree&)> see;  // called in order, once the subtree has joined the tree
  };

  LogTree(Job& job, const File& log, const DigestAlgorithm& digest);

  // Reads on to where the log now ends, or until `cancellation` is requested. It may be called again. Throws Error if a
  // regular file has done anything but grow.
  void read(const Cancellation& cancellation, const Observer& observer = {});

  // The same to the end, of a log that will not be read again. Throws Interrupted if the job is cancelled.
  void read_whole(const Observer& observer);

  // Keeps the bytes of that line, which must be still to come, as it goes by.
  void keep_line(uint64_t number) { kept_number_ = number; }
  SecretBytes take_kept_line() { return std::move(kept_); }

  uint64_t lines() const { return lines_; }  // that have their LF
  uint64_t bytes() const { return offset_; }
  bool has_unfinished_line() const { return unfinished_size_ > 0; }
  Digest root() const { return tree_.root(); }  // of one line or more

 private:
  class Pass;

  void continue_line(ByteView piece);
  void keep(ByteView piece);

  Job& job_;
  const File& log_;
  const DigestAlgorithm& digest_;
  GrowthWatch growth_;
  bool seekable_;
  uint64_t offset_ = 0;

  merkle::Tree tree_;
  uint64_t lines_ = 0;
  Hasher unfinished_;
  uint64_t unfinished_size_ = 0;
  uint64_t kept_number_ = 0;
  SecretBytes kept_;
};

}  // namespace pqsign
