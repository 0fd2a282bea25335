// Writes signature files, by the million if need be, and gets them onto the disk.
#pragma once

#include <ctime>
#include <future>
#include <mutex>

#include "engine/jobs/files/signature_files.h"

namespace pqsign {

// Any thread may use it.
class SignatureWriter {
 public:
  // Begins the job. `single` is the planned output, where the request names the one signature file.
  SignatureWriter(Job& job, const FileList& list, const SignaturePlace& place, const ChosenFormat& format,
                  const Keyring& keys, PlannedOutput* single);

  const SignatureFiles& files() const { return files_; }
  bool is_in_place() const { return place_.kind == SignaturePlace::Kind::Within; }

  // Throws Error if the item's signature would replace something that it must not.
  void check_writable(const InputFile& file) const;

  // A signature that waits beside an older one, which it may replace only once it is on the disk.
  struct Replacement {
    std::string text;
    uint64_t replaced_size;
    FileStamp set_aside;
  };

  // What it returns must go to replace(), after a sync(), or else to abandon(). Where signatures lie within their
  // items, it writes a copy of the item, with `stored` in the place of its first `replaced_size` bytes.
  [[nodiscard]] std::optional<Replacement> write(const InputFile& file, ByteView stored, uint64_t replaced_size);
  void replace(const InputFile& file, const Replacement& replacement) const;
  void abandon(const InputFile& file) const noexcept;

  // For a signature that an earlier run wrote, and that stays.
  void keep(const InputFile& file);

  // Returns once everything written is on the disk.
  void sync();

 private:
  // A directory, or nothing for the working one, and a path from there.
  struct Location {
    File directory;
    std::string path;

    int descriptor() const;
  };

  void check_no_twin(const InputFile& file) const;
  void check_again_if_changed(const InputFile& file, std::string_view text) const;
  void check_no_loss(const InputFile& file, ByteView stored) const;
  const ChosenFormat* form_beside(const InputFile& file) const;
  void renew_other_form(const InputFile& file, ByteView stored) const;
  std::pair<size_t, size_t> count_signatures(const std::string& path) const;
  void write_rest(const InputFile& file, uint64_t from, const std::function<void(std::string_view)>& write) const;
  void fill(const File& output, const InputFile& file, std::string_view text, uint64_t replaced_size) const;
  Location locate(const InputFile& file) const;
  File open_mirror_directory(const std::string& name) const;
  void note_file_system(const File& file);
  void sync_early(const File& file);

  const Plan& plan_;
  const Cancellation& cancellation_;
  const Root& root_;
  const SignaturePlace& place_;
  const ChosenFormat& format_;
  const std::unique_ptr<ChosenFormat> other_form_;
  const Keyring& keys_;
  const SignatureFiles files_;
  const OutputKind kind_;
  PlannedOutput* const single_;
  const bool sync_each_;
  const time_t began_ = std::time(nullptr);
  std::vector<FileId> items_;  // sorted

  std::mutex mutex_;
  std::map<dev_t, File> file_systems_;
  std::atomic<dev_t> last_file_system_ = ~dev_t{0};  // spares the lock
  std::atomic<size_t> unsynced_ = 0;
  std::future<void> early_sync_;  // last, so that it is waited for first
};

}  // namespace pqsign
