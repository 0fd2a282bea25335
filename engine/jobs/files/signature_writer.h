// Writes signature files, by the million if need be, and gets them onto the disk.
#pragma once

#include "engine/jobs/files/signature_guard.h"
#include "engine/jobs/files/signature_sync.h"

namespace pqsign {

// Any thread may use it.
class SignatureWriter {
 public:
  // Begins the job. `single` is the planned output, where the request names the one signature file.
  SignatureWriter(Job& job, const FileList& list, const SignaturePlace& place, const ChosenFormat& format,
                  const Keyring& keys, PlannedOutput* single);

  const SignatureFiles& files() const { return files_; }
  bool is_in_place() const { return place_.kind == SignaturePlace::Kind::Within; }
  const SignatureGuard& guard() const { return guard_; }

  // What is to be written for an item. Where signatures lie within their items, that is a copy of the item, with `text`
  // for its first `replaced_size` bytes.
  struct Draft {
    std::string text;
    uint64_t replaced_size;
    SignatureGuard::Approved approved;
  };

  // A signature that waits beside an older one, which it may replace only once it is on the disk.
  struct Replacement : Draft {
    FileStamp set_aside;
  };

  // Comes before write(). `replaced` has the claims of a signature that the job has verified, and is about to replace.
  void renew_other_form(const InputFile& file, ByteView stored, std::span<const Claim> replaced) const;

  // The draft is what `stored` encodes to. The result must go to replace(), after a sync(), or else to abandon().
  [[nodiscard]] std::optional<Replacement> write(const InputFile& file, ByteView stored, Draft draft);
  void replace(const InputFile& file, const Replacement& replacement) const;
  void abandon(const InputFile& file) const noexcept;

  // For a signature that an earlier run wrote, and that stays.
  void keep(const InputFile& file);
  uint64_t kept() const { return kept_; }

  // Returns once everything written is on the disk.
  void sync() { sync_.sync(); }

 private:
  // A directory, or nothing for the working one, and a path from there.
  struct Location {
    File directory;
    std::string path;

    int descriptor() const;
  };

  void write_rest(const InputFile& file, uint64_t from, const std::function<void(std::string_view)>& write) const;
  void fill(const File& output, const InputFile& file, const Draft& draft) const;
  Location locate(const InputFile& file) const;
  File open_mirror_directory(const std::string& name) const;

  const Cancellation& cancellation_;
  const Root& root_;
  const SignaturePlace& place_;
  const ChosenFormat& format_;
  const SignatureFiles files_;
  const SignatureGuard guard_;
  PlannedOutput* const single_;
  const bool sync_each_;
  SignatureSync sync_;
  std::atomic<uint64_t> kept_ = 0;
};

}  // namespace pqsign
