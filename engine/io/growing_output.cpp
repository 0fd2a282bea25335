#include "engine/io/growing_output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <tuple>

#include "engine/io/growth.h"
#include "engine/io/pending_file.h"

namespace pqsign {

void lock_against_other_runs(const File& file) {
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) throw system_error("cannot lock " + file.name());
  throw RefusedError(file.name() + " is in use: another run is writing to it", "stop that run, or wait until it ends");
}

GrowingOutput::GrowingOutput(const std::string& path, mode_t permissions)
    : file_(open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, permissions), path) {
  if (!file_) throw system_error("cannot write " + path);
  lock_against_other_runs(file_);
  stamp_ = stamp_of(file_.status());
  if (stamp_.size == 0) sync_directory_of(destination_of(path).value_or(path));
}

File GrowingOutput::reader() const {
  file_.seek(0);
  return File::duplicate(file_.descriptor(), file_.name());
}

void GrowingOutput::cut_to(uint64_t size) {
  if (ftruncate(file_.descriptor(), static_cast<off_t>(size)) != 0) throw system_error("cannot write " + file_.name());
  stamp_ = stamp_of(file_.status());
}

void GrowingOutput::append(std::string_view text) {
  check_undisturbed();
  try {
    file_.write(text);
    file_.sync();
  } catch (const Error&) {
    // The first failure is the one to report.
    std::ignore = ftruncate(file_.descriptor(), static_cast<off_t>(stamp_.size));
    stamp_.modified = stamp_of(file_.status()).modified;
    throw;
  }
  stamp_.size += text.size();
  stamp_.modified = stamp_of(file_.status()).modified;
}

void GrowingOutput::check_undisturbed() const {
  const struct stat status = file_.status();
  const FileStamp now = stamp_of(status);
  if (status.st_nlink == 0 || now.size != stamp_.size || now.modified != stamp_.modified || has_copy_under_its_name()) {
    throw InputError(file_.name() + " was changed, replaced or removed by another program");
  }
}

// An editor that keeps a backup leaves one. A rotation leaves a file that has nothing of ours.
bool GrowingOutput::has_copy_under_its_name() const {
  if (stamp_.size == 0 || is_at(file_, file_.name())) return false;
  const File other = File::open(file_.name(), O_RDONLY | O_NONBLOCK);
  if (!other || !S_ISREG(other.status().st_mode)) return false;
  Bytes ours(std::min<uint64_t>(stamp_.size, 1024));
  Bytes theirs(ours.size());
  file_.read_at(ours, 0);
  return other.read_into(theirs) == ours.size() && theirs == ours;
}

}  // namespace pqsign
