#include "cli/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "cli/log.h"
#include "cli/process.h"

namespace pqsign {
namespace {

// Removes a temporary file once no run holds its lock. False if that cannot be done.
bool remove_unlocked(int directory, const std::string& temporary, int lock_flags) {
  const File file(openat(directory, temporary.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), temporary);
  if (!file) return errno == ENOENT;
  if (flock(file.descriptor(), LOCK_EX | lock_flags) != 0 && (errno == EWOULDBLOCK || errno == EINTR)) {
    return errno == EINTR;
  }
  struct stat named {};
  if (fstatat(directory, temporary.c_str(), &named, AT_SYMLINK_NOFOLLOW) != 0) return errno == ENOENT;
  return FileId(named) != FileId(file.status()) || unlinkat(directory, temporary.c_str(), 0) == 0;
}

std::optional<int> standard_stream(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const auto named = status_of(path);
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open {};
    if (named && fstat(descriptor, &open) == 0 && FileId(open) == FileId(*named)) return descriptor;
  }
  return std::nullopt;
}

void keep_to_owner(const File& file) {
  const mode_t mode = file.status().st_mode;
  if (!S_ISREG(mode) || (mode & 0777) == 0600 || fchmod(file.descriptor(), 0600) == 0) return;
  throw system_error(fmt::format("cannot give {} mode 0600, which secrets need", file.name()));
}

}  // namespace

std::string PendingFile::temporary_path(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  return fmt::format("{}.pqsign-{:016x}.tmp", path.substr(0, name), std::hash<std::string>()(path.substr(name)));
}

PendingFile::PendingFile(int directory, std::string path, const std::string& shown, mode_t mode)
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
    if (interrupted()) throw Interrupted();
  }
}

PendingFile::~PendingFile() {
  if (!moved_) unlinkat(directory_, temporary_.c_str(), 0);
}

void PendingFile::remove_leftover(int directory, const std::string& path) {
  remove_unlocked(directory, temporary_path(path), LOCK_NB);
}

void PendingFile::replace(const std::string& suffix) {
  moved_ = renameat(directory_, temporary_.c_str(), directory_, (path_ + suffix).c_str()) == 0;
  if (!moved_) throw system_error("cannot write " + file_.name() + suffix);
}

void PendingFile::create() {
  moved_ = renameat2(directory_, temporary_.c_str(), directory_, path_.c_str(), RENAME_NOREPLACE) == 0;
  // NFS has no such rename, and FAT has no links.
  if (moved_ || (errno == EINVAL && linkat(directory_, temporary_.c_str(), directory_, path_.c_str(), 0) == 0)) return;
  throw system_error("cannot create " + file_.name());
}

void sync_directory_of(const std::string& path) {
  const std::string name = path.substr(0, path.rfind('/') + 1) + ".";
  // A directory that may be written but not read cannot be synced.
  if (const File directory(open(name.c_str(), O_RDONLY | O_CLOEXEC), path); directory) directory.sync();
}

bool Output::is_live(const std::string& path) {
  const auto status = status_of(path);
  return standard_stream(path) || (status && !S_ISREG(status->st_mode));
}

Output::Output(const std::string& path, Readers readers) {
  if (const std::optional<int> descriptor = standard_stream(path)) {
    live_ = File::duplicate(*descriptor, path == "-" ? "standard output" : path);
    if (readers == Readers::Owner) keep_to_owner(live_);
  } else if (is_live(path)) {
    live_ = File(open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
    if (!live_) throw RequestError(system_error("cannot write " + path).what());
  } else {
    path_ = resolved_path(path);  // a link stays a link
    const auto older = status_of(path_);
    replaces_ = older.has_value();
    const mode_t usual = older ? older->st_mode & 0777 : 0666;
    pending_.emplace(AT_FDCWD, path_, path, readers == Readers::Owner ? 0600 : usual);
  }
}

void Output::write_whole(const std::string& path, std::string_view text) {
  Output output(path);
  output.write(text);
  output.commit();
}

void Output::write(std::string_view text) {
  if (text.empty()) return;
  if (!pending_) {
    if (log::shows_progress() && isatty(live_.descriptor()) == 1) log::progress("");
    return live_.write(text);
  }
  pending_->file().write(text);
  // The disk starts now, so that commit() has little to wait for. It reports any failure.
  sync_file_range(pending_->file().descriptor(), written_, std::ssize(text), SYNC_FILE_RANGE_WRITE);
  written_ += std::ssize(text);
}

void Output::commit() {
  if (!pending_) return live_.sync();
  pending_->file().sync();
  pending_->replace();
  sync_directory_of(path_);
}

void Output::keep_partial() {
  if (!pending_ || written_ == 0 || ftruncate(pending_->file().descriptor(), written_) != 0) return;
  pending_->replace(".partial");
  log::warning("the finished records are in " + pending_->file().name() + ".partial");
}

}  // namespace pqsign
