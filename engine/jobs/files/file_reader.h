// Reads files for all that a job needs of them: a hash for each signature, digests, and the checksums that were listed.
#pragma once

#include "engine/device/message_hasher.h"
#include "engine/jobs/files/input_file.h"
#include "formats/envelopes/content.h"

namespace pqsign {

// What is wanted of one file. A task that already has a failure is passed over.
struct FileTask : Content {
  const InputFile* file = nullptr;
  std::optional<Failure> failure;

  void reset(const InputFile& input);
};

// For one thread. Several files are open at once, one in each Keccak lane.
class FileReader final : MessageSource {
 public:
  FileReader(Job& job, const Root& root) : job_(job), root_(root), hasher_(job.devices().absorber()) {}

  void read(std::span<FileTask> tasks);

 private:
  struct Lane {
    FileTask* task = nullptr;
    File file;
    struct stat pipe_began_as {};
    Bytes buffer;
    std::vector<Hasher> hashers;          // for the task's digests, and then for the listed ones
    size_t hashers_in_use = 0;            // none after the first pass
    std::optional<Digest> shared_digest;  // in place of the one hasher's, if all cores read the file
    uint64_t origin = 0;                  // where the message begins, if it is read twice
    uint64_t position = 0;
    bool at_end = false;
  };

  std::optional<std::span<MessageHash>> start(int index) override;
  ByteView read(int index) override;
  void rewind(int index) override;
  void finish(int index) override;

  void open(Lane& lane);
  void start_digests(Lane& lane) const;
  bool wants_all_cores(const Lane& lane) const;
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
  std::span<FileTask> waiting_;
  std::array<Lane, keccak::max_lanes> lanes_;
  std::optional<Job::Timer> timer_;

  // A list that does not tag its 64-byte digests may be from sha512sum or from b2sum. What matched last is tried first.
  std::array<const DigestAlgorithm*, 2> untagged_ = {find_digest("sha512"), find_digest("blake2b")};
};

}  // namespace pqsign
