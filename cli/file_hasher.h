// Reads files, each once, for all that a job needs of them: a hash for each signature, a listed checksum, a digest.
#pragma once

#include "cli/file_list.h"
#include "cli/mode.h"

namespace pqsign {

struct FileTask {
  // What is asked for.
  const InputFile* file = nullptr;
  std::vector<const KnownKey*> keys;
  std::vector<MessageHash> hashes;                 // one for each of the keys, which have one algorithm
  const DigestAlgorithm* digest_wanted = nullptr;  // only where there are no keys

  // What comes of it, besides the finished hashes. A task that already has a failure is passed over.
  std::optional<Failure> failure;
  Digest digest;
  uint64_t bytes = 0;

  void reset(const InputFile& input);
  // Asks for the hash that checks `signature` under the key, or that makes one if that is empty.
  void want(const Mode& mode, const KnownKey& key, ByteView signature);
};

// For one thread. Several files are open at once, one in each Keccak lane.
class FileHasher final : MessageSource {
 public:
  FileHasher(Job& job, const Root& root, const Mode& /*mode*/)
      : job_(job), root_(root), messages_(job.devices().absorber()) {}

  void hash(std::span<FileTask> tasks);

 private:
  struct Lane {
    FileTask* task = nullptr;
    File file;
    Bytes buffer;
    std::vector<Hasher> checksums;
    Hasher digest;
  };

  std::optional<std::span<MessageHash>> start(int index) override;
  ByteView read(int index) override;
  void rewind(int index) override;
  void finish(int index) override;

  void open(Lane& lane);
  ByteView read_piece(Lane& lane);
  static void close(Lane& lane);

  Job& job_;
  const Root& root_;
  std::span<FileTask> waiting_;
  std::array<Lane, keccak::max_lanes> lanes_;
  MessageHasher messages_;
  std::optional<Job::Timer> timer_;
};

}  // namespace pqsign
