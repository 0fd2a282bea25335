#include "engine/io/growing_output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <tuple>

#include "engine/io/pending_file.h"

namespace pqsign {

GrowingOutput::GrowingOutput(const std::string& path)
    : file_(open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666), path) {
  if (!file_) throw system_error("cannot write " + path);
  if (flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw system_error("cannot lock " + path);
    throw RefusedError(path + " is in use: another run is writing to it", "stop that run, or wait until it ends");
  }
  size_ = file_.status().st_size;
  if (size_ == 0) sync_directory_of(destination_of(path).value_or(path));
}

File GrowingOutput::reader() const {
  file_.seek(0);
  return File::duplicate(file_.descriptor(), file_.name());
}

void GrowingOutput::cut_to(uint64_t size) {
  if (ftruncate(file_.descriptor(), static_cast<off_t>(size)) != 0) throw system_error("cannot write " + file_.name());
  size_ = size;
}

void GrowingOutput::append(std::string_view text) {
  const struct stat status = file_.status();
  if (status.st_nlink == 0 || std::cmp_not_equal(status.st_size, size_)) {
    throw InputError(file_.name() + " was changed or removed by another program");
  }
  try {
    file_.write(text);
    file_.sync();
  } catch (const Error&) {
    std::ignore = ftruncate(file_.descriptor(), static_cast<off_t>(size_));  // the first failure is the one to report
    throw;
  }
  size_ += text.size();
}

}  // namespace pqsign
