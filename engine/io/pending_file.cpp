#include "engine/io/pending_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

namespace pqsign {
namespace {

// NFS locks a file only through a descriptor that can write. One that may not be written is tried for reading.
File open_to_lock(int directory, const std::string& path) {
  constexpr int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  const int writable = openat(directory, path.c_str(), O_WRONLY | flags);
  return {writable < 0 && errno == EACCES ? openat(directory, path.c_str(), O_RDONLY | flags) : writable, path};
}

// Removes a temporary file once no run holds its lock. False if that cannot be done.
bool remove_unlocked(int directory, const std::string& temporary, int lock_flags) {
  const File file = open_to_lock(directory, temporary);
  if (!file) return errno == ENOENT;
  if (flock(file.descriptor(), LOCK_EX | lock_flags) != 0) {
    if (errno == EINTR) return true;  // the caller tries again
    if (errno == EWOULDBLOCK || errno == EBADF) return false;
    // Otherwise this file system has no locks.
  }
  struct stat named {};
  if (fstatat(directory, temporary.c_str(), &named, AT_SYMLINK_NOFOLLOW) != 0) return errno == ENOENT;
  return id_of(named) != id_of(file.status()) || unlinkat(directory, temporary.c_str(), 0) == 0;
}

}  // namespace

std::string PendingFile::temporary_path(std::string_view path) {
  return fmt::format("{}.pqsign-{:016x}.tmp", directory_part(path), std::hash<std::string_view>()(last_part(path)));
}

bool PendingFile::is_temporary(std::string_view path) {
  const std::string_view name = last_part(path);
  return name.starts_with(".pqsign-") && name.ends_with(".tmp") && name.size() == temporary_path("").size();
}

PendingFile::PendingFile(int directory, std::string path, const std::string& shown, const Cancellation& cancellation,
                         mode_t mode)
    : directory_(directory), path_(std::move(path)), temporary_(temporary_path(path_)) {
  for (;;) {
    file_ = File(openat(directory, temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), shown);
    if (file_) {
      // Another run may have taken it for a leftover before the lock. A file system without locks leaves that risk.
      TEMP_FAILURE_RETRY(flock(file_.descriptor(), LOCK_EX));
      if (file_.status().st_nlink > 0) return;
    } else if (errno != EEXIST) {
      throw system_error("cannot write " + shown);
    } else if (!remove_unlocked(directory, temporary_, 0)) {
      throw system_error(fmt::format("cannot write {}, because {} is in the way", shown, temporary_));
    }
    cancellation.throw_if_requested();
  }
}

PendingFile::~PendingFile() {
  if (!moved_) unlinkat(directory_, temporary_.c_str(), 0);
}

void PendingFile::remove_leftover(int directory, const std::string& path) {
  remove_unlocked(directory, temporary_path(path), LOCK_NB);
}

// Closing shows whether the writes arrived. A copy of the descriptor keeps the lock until the file has moved.
void PendingFile::flush() { std::exchange(file_, File::duplicate(file_.descriptor(), file_.name())).close(); }

void PendingFile::replace(const std::string& suffix) {
  flush();
  moved_ = renameat(directory_, temporary_.c_str(), directory_, (path_ + suffix).c_str()) == 0;
  if (!moved_) throw system_error("cannot write " + file_.name() + suffix);
}

void PendingFile::create() {
  flush();
  moved_ = renameat2(directory_, temporary_.c_str(), directory_, path_.c_str(), RENAME_NOREPLACE) == 0;
  if (moved_) return;
  // NFS and FUSE have no such rename, and exFAT has no links either. There an empty file claims the name first.
  const bool unsupported = errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP;
  if (!unsupported || !File(openat(directory_, path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "")) {
    throw system_error("cannot create " + file_.name());
  }
  try {
    replace();
  } catch (const Error&) {
    unlinkat(directory_, path_.c_str(), 0);
    throw;
  }
}

FileStamp PendingFile::set_aside() {
  flush();
  const FileStamp stamp = stamp_of(file_.status());
  moved_ = true;
  file_ = {};
  return stamp;
}

bool PendingFile::replace_if_still(const FileStamp& set_aside, int directory, const std::string& path,
                                   const std::string& shown) {
  const std::string temporary = temporary_path(path);
  const File file = open_to_lock(directory, temporary);
  if (!file || (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) return false;
  const struct stat status = file.status();
  if (status.st_nlink == 0 || stamp_of(status) != set_aside) return false;

  if (renameat(directory, temporary.c_str(), directory, path.c_str()) != 0) throw system_error("cannot write " + shown);
  return true;
}

void sync_directory_of(const std::string& path) {
  const std::string name = std::string(directory_part(path)) + ".";
  // A directory that may be written but not read cannot be synced.
  if (const File directory(open(name.c_str(), O_RDONLY | O_CLOEXEC), path); directory) directory.sync();
}

}  // namespace pqsign
