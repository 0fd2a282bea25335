// One signature file for each item: FILE.sig, its mirror below --signature-dir, or the file of -o or -s.
#pragma once

#include <future>
#include <mutex>

#include "cli/file_list.h"

namespace pqsign {

class SignatureStore {
 public:
  // Makes sure that no other output of the job is one of these files.
  SignatureStore(Job& job, const FileList& list);

  // Empty if there is none. Throws Error.
  std::optional<Bytes> read(const InputFile& file) const;
  std::string path_of(const InputFile& file) const;

  // Throws Error if the item's signature would replace something that it must not.
  void check_writable(const InputFile& file) const;
  void write(const InputFile& file, ByteView signature);
  // For a signature that --resume keeps.
  void keep(const InputFile& file);

  // Returns once everything written is on the disk.
  void sync() const;

 private:
  std::string mirrored_name(const InputFile& file) const;
  File open_mirror_directory(const std::string& name) const;
  void note_file_system(const File& file);
  void sync_early(const File& file);

  const JobOptions& options_;
  const Guard& guard_;
  const FileList& list_;
  const OptionalText single_;
  const bool sync_each_;
  std::vector<FileId> items_;
  std::mutex mutex_;
  std::map<dev_t, File> file_systems_;
  std::atomic<size_t> noted_ = 0;
  std::future<void> early_sync_;  // last, so that it is waited for first
};

// A signature file named on the command line. Empty if it does not exist.
std::optional<Bytes> read_signature_file(const std::string& path, bool may_be_pipe);

}  // namespace pqsign
