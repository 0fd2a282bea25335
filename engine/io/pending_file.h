// Files that appear whole or not at all.
#pragma once

#include "engine/io/file.h"

namespace pqsign {

// The temporary file beside an output. Its name follows from the output's, so the next run removes what a killed one
// left; and it is locked, so that two live runs take turns.
class PendingFile {
 public:
  // `directory` is a descriptor or AT_FDCWD, and must stay open. Errors mention `shown`.
  PendingFile(int directory, std::string path, const std::string& shown, const Cancellation& cancellation,
              mode_t mode = 0666);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  static std::string temporary_path(std::string_view path);
  static bool is_temporary(std::string_view path);
  // What is said of an item that is such a file.
  static constexpr const char* leftover = "it is the temporary file of a run that was killed, or that is still going";
  static constexpr const char* leftover_hint = "once no pqsign writes here, remove every .pqsign-*.tmp";

  // Removes the temporary file of `path`, unless a live run is writing it.
  static void remove_leftover(int directory, const std::string& path);

  const File& file() const { return file_; }

  // Moves it to the output's path with `suffix` added.
  void replace(const std::string& suffix = {});
  // The same, but an existing output is an Error.
  void create();

  // Closes it and gives up its lock, so that any number can wait for one sync. Another run may then take it for a
  // leftover. What this returns tells it from that run's file.
  FileStamp set_aside();
  // Moves a file that was set aside to `path`. False if it is no longer there.
  static bool replace_if_still(const FileStamp& set_aside, int directory, const std::string& path,
                               const std::string& shown);

 private:
  void flush();

  int directory_;
  std::string path_;
  std::string temporary_;
  File file_;
  bool moved_ = false;
};

void sync_directory_of(const std::string& path);

}  // namespace pqsign
