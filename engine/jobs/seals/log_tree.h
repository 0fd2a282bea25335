// The Merkle tree of a log's lines, built on all cores.
//
// The log is cut into blocks by size alone. A worker hashes the lines that lie within its block, and those that cross
// from block to block are hashed in order, piece by piece. So memory does not depend on the length of a line.
#pragma once

#include "engine/core/hashes/merkle.h"
#include "engine/io/growth.h"
#include "engine/io/gzip_reader.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

// The first lines of a log, as a checkpoint names them.
struct LogPrefix {
  uint64_t lines = 0;
  Digest root;

  bool operator==(const LogPrefix&) const = default;
};

// Whether it begins as the output of a known compressor does.
bool begins_as_compressed(std::string_view start);

class LogTree {
 public:
  // For a caller that needs more than the last root.
  class Observer {
   public:
    static constexpr uint64_t no_cut = UINT64_MAX;

    // The next size above `lines` that the tree is to have on its way. Any thread may ask, well ahead of see().
    virtual uint64_t next_cut(uint64_t lines) const = 0;

    // Called in order, once the subtree has joined the tree.
    virtual void see(const merkle::Subtree& subtree) = 0;

    // After each block of the log. Until then it may put off its conclusions.
    virtual void catch_up() {}

   protected:
    ~Observer() = default;
  };

  // A log whose name ends in .gz is read through zlib.
  LogTree(Job& job, const File& log, const DigestAlgorithm& digest);

  // Reads on to where the log now ends, or until `cancellation` is requested. It may be called again. Throws InputError
  // if a regular file has done anything but grow.
  void read(const Cancellation& cancellation, Observer* observer = nullptr);

  // The same to the end, of a log that will not be read again. Throws Interrupted if the job is cancelled.
  void read_whole(Observer& observer);

  // Throws InputError if the log was written to without growing.
  void check_at_end() { growth_.check_at_end(log_); }

  // For a log that will get no more: a last line that lacks its LF joins the tree, as the subtree that this returns.
  std::optional<merkle::Subtree> close();

  // Keeps the bytes of that line, which must be still to come, as it goes by.
  void keep_line(uint64_t number) { kept_number_ = number; }
  SecretBytes take_kept_line() { return std::move(kept_); }

  uint64_t lines() const { return lines_; }  // that have their LF
  uint64_t all_lines() const { return lines_ + (has_unfinished_line() ? 1 : 0); }
  uint64_t bytes() const { return offset_; }
  bool has_unfinished_line() const { return unfinished_size_ > 0; }
  Digest root() const;
  const merkle::Tree& tree() const { return tree_; }
  std::unique_ptr<merkle::RootHasher> root_hasher() const;

  bool can_be_read_again() const { return rereadable_; }

  bool looks_compressed() const { return begins_as_compressed(start_); }

 private:
  class Pass;

  void continue_line(ByteView piece);
  void keep(ByteView piece);

  Job& job_;
  const File& log_;
  const DigestAlgorithm& digest_;
  GrowthWatch growth_;
  const bool rereadable_;
  std::optional<GzipReader> gzip_;
  std::string start_;
  uint64_t offset_ = 0;

  merkle::Tree tree_;
  bool has_leaves_ = false;
  uint64_t lines_ = 0;
  Hasher unfinished_;
  uint64_t unfinished_size_ = 0;
  uint64_t kept_number_ = 0;
  SecretBytes kept_;
};

}  // namespace pqsign
