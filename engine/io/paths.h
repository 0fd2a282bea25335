// What the file system says of a path, and when two paths are one file.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "engine/core/base/error.h"

namespace pqsign {

using OptionalPath = std::optional<std::string>;

// The device and the inode.
using FileId = std::pair<dev_t, ino_t>;
inline FileId id_of(const struct stat& status) { return {status.st_dev, status.st_ino}; }

// Differs after any write. A program can put the time of modification back, but not the time of change.
struct FileStamp {
  FileId id;
  uint64_t size = 0;
  std::pair<time_t, long> modified;
  std::pair<time_t, long> changed;

  bool operator==(const FileStamp&) const = default;
};
FileStamp stamp_of(const struct stat& status);

// A name in a directory, whether or not a file has it yet.
using Place = std::pair<FileId, std::string>;

// "`action`: what errno says", with the usual next step for that errno.
SystemError system_error(const std::string& action, int code = errno);

// "standard input" for "-".
std::string input_name(const std::string& path);

// Follows links. Empty, with errno set, if that fails.
std::optional<struct stat> status_of(const std::string& path);

// Whether the path leads nowhere, as against somewhere that cannot be examined. "-" is never absent.
bool is_absent(const std::string& path);

// Up to and with the last slash, and what follows that.
inline std::string_view directory_part(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }
inline std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Absolute, and without links or "..". Empty, with errno set, unless all of it exists.
OptionalPath real_path(const std::string& path);

// The real path of the file that opening `path` would write, which need not exist. Empty, with errno set, if its
// directory does not.
OptionalPath destination_of(const std::string& path);

// A link in the last part is not followed. Empty if the directory does not exist.
std::optional<Place> place_of(const std::string& path);

// How many more files this process can open.
size_t spare_descriptors();

}  // namespace pqsign
