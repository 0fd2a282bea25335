// A named output. "-", a device or a pipe is live: it is written as the job goes. A file appears at commit().
#pragma once

#include "engine/io/pending_file.h"

namespace pqsign {

class Output {
 public:
  // A file for its owner alone gets mode 0600, also where it is the one that standard output was sent to.
  enum class Readers { Usual, Owner };

  static constexpr const char* partial_suffix = ".partial";

  Output(const std::string& path, const Cancellation& cancellation, Readers readers);

  static bool is_live(const std::string& path);

  void write(std::string_view text);

  // Puts the file in place, on the disk. Where there was no file, and one has appeared since, that is an Error.
  void commit();

  // Where keep_partial() would leave something.
  bool has_partial() const { return pending_ && written_ > 0; }
  // Keeps what was written in whole calls to write(), under the output's real path with partial_suffix added.
  void keep_partial();

  bool replaces_content() const { return replaces_content_; }

 private:
  std::string path_;
  std::optional<PendingFile> pending_;
  File live_;
  off_t written_ = 0;
  bool replaces_ = false;
  bool replaces_content_ = false;
};

}  // namespace pqsign
