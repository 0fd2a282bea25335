// Reads files for all that a job needs of them: a hash for each signature, digests, and the checksums that were listed.
#pragma once

#include "engine/core/hashes/sha2/lane_digests.h"
#include "engine/device/message_hasher.h"
#include "engine/io/file_thread.h"
#include "engine/jobs/files/input_file.h"
#include "formats/envelopes/content.h"

namespace pqsign {

// What is wanted of one file. A task that already has a failure is passed over.
struct FileTask : Content {
  const InputFile* file = nullptr;
  std::optional<Failure> failure;

  void reset(const InputFile& input);
};

// For one thread. Several files are open at once, one in each lane of Keccak or of SHA-2.
class FileReader final : MessageSource {
 public:
  FileReader(Job& job, const Root& root) : job_(job), root_(root), hasher_(job.devices().absorber()) {}

  void read(std::span<FileTask> tasks);

  // For other work that opens so many files. FileThread::run() says what it may do.
  void open_many(size_t files, const std::function<void()>& work);

 private:
  class DigestLanes;

  struct Lane {
    FileTask* task = nullptr;
    File file;
    struct stat pipe_began_as {};
    Bytes buffer;
    std::vector<Hasher> hashers;        // for the task's digests, and then for the listed ones
    size_t hashers_in_use = 0;          // none after the first pass
    std::optional<Digest> sole_digest;  // in place of the one hasher's, if it comes from lanes or from all cores
    uint64_t origin = 0;                // where the message begins, if it is read twice
    uint64_t position = 0;
    bool at_end = false;
  };

  std::optional<std::span<MessageHash>> start(int index) override;
  ByteView read(int index) override;
  void rewind(int index) override;
  void finish(int index) override;

  void digest_in_lanes();
  const DigestAlgorithm* sole_algorithm(const FileTask& task) const;
  void open(Lane& lane);
  void start_digests(Lane& lane) const;
  bool wants_all_cores(const FileTask& task) const;
  void read_on_all_cores(Lane& lane);
  ByteView read_piece(Lane& lane);
  void end_pass(Lane& lane);
  void finish_digests(Lane& lane);
  static void seek_to_start(Lane& lane);
  static void confirm_same(const Lane& lane);
  bool matches_other_reading(Lane& lane, const Digest& listed, const DigestAlgorithm& tried);
  const DigestAlgorithm& reading_of(const ListedDetails& details, const Digest& listed) const;
  template <class Step>
  static void attempt(Lane& lane, Step step);

  Job& job_;
  const Root& root_;
  MessageHasher hasher_;
  std::vector<FileTask*> waiting_;  // the next is the last
  std::array<Lane, std::max<size_t>(keccak::max_lanes, sha2::max_lanes)> lanes_;
  FileThread thread_;
  std::optional<Job::Timer> timer_;

  // A list that does not tag its 64-byte digests may be from sha512sum or from b2sum. What matched last is tried first.
  std::array<const DigestAlgorithm*, 2> untagged_ = {find_digest("sha512"), find_digest("blake2b")};
};

}  // namespace pqsign
