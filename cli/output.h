// Files that appear whole or not at all.
#pragma once

#include "cli/file.h"

namespace pqsign {

// The temporary file beside an output. Its name follows from the output's, so the next run removes what a killed one
// left; and it is locked, so that two live runs take turns.
class PendingFile {
 public:
  // `directory` is a descriptor or AT_FDCWD, and must stay open. Errors mention `shown`.
  PendingFile(int directory, std::string path, const std::string& shown, mode_t mode = 0666);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  static std::string temporary_path(const std::string& path);

  // Removes the temporary file of `path`, unless a live run is writing it.
  static void remove_leftover(int directory, const std::string& path);

  const File& file() const { return file_; }

  // Moves it to the output's path with `suffix` added.
  void replace(const std::string& suffix = {});
  // The same, but an existing output is an Error.
  void create();

 private:
  int directory_;
  std::string path_;
  std::string temporary_;
  File file_;
  bool moved_ = false;
};

void sync_directory_of(const std::string& path);

// An output named on the command line. "-", a device or a pipe is written as the job goes; a file appears at commit().
class Output {
 public:
  // A file for its owner alone gets mode 0600, also where it is the one that standard output was sent to.
  enum class Readers { Usual, Owner };

  explicit Output(const std::string& path, Readers readers = Readers::Usual);

  static void write_whole(const std::string& path, std::string_view text);
  static bool is_live(const std::string& path);

  void write(std::string_view text);

  // Puts the file in place, on the disk.
  void commit();

  // Keeps what was written in whole calls to write(), if anything, as FILE.partial.
  void keep_partial();

  bool replaces_a_file() const { return replaces_; }

 private:
  std::string path_;
  std::optional<PendingFile> pending_;
  File live_;
  off_t written_ = 0;
  bool replaces_ = false;
};

}  // namespace pqsign
