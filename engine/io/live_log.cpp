#include "engine/io/live_log.h"

#include <fcntl.h>

#include <csignal>

#include "engine/io/growth.h"

namespace pqsign {
namespace {

constexpr uint64_t remembered_size = uint64_t{64} << 10;

Bytes bytes_before(const File& file, uint64_t end) {
  Bytes bytes(std::min(end, remembered_size));
  file.read_at(bytes, end - bytes.size());
  return bytes;
}

std::chrono::steady_clock::time_point moment_of_change(const FileStamp& stamp) {
  using namespace std::chrono;
  const nanoseconds age =
      system_clock::now().time_since_epoch() - seconds(stamp.changed.first) - nanoseconds(stamp.changed.second);
  return steady_clock::now() - std::max(age, nanoseconds(0));
}

}  // namespace

InputError rewritten_while_followed(const std::string& name) {
  return InputError(name + " was rewritten while it was followed", "a log may only grow; rotate it by renaming it");
}

LiveLog::LiveLog(const File& file)
    : file_(file),
      stamp_(stamp_of(file.status())),
      end_(bytes_before(file, stamp_.size)),
      last_write_(moment_of_change(stamp_)) {}

void LiveLog::check() {
  const FileStamp now = stamp_of(file_.status());
  if (now == stamp_) return;
  if (now.size < stamp_.size) throw shrank_while_read(file_.name());
  Bytes end = bytes_before(file_, now.size);  // first, so that no change can fall between the two
  if (bytes_before(file_, stamp_.size) != end_) throw rewritten_while_followed(file_.name());
  if (now.size > stamp_.size) {
    touched_.reset();
  } else if (now.modified != stamp_.modified && !touched_) {
    touched_ = std::chrono::steady_clock::now();
  }
  if (now.size > stamp_.size || now.modified != stamp_.modified) last_write_ = std::chrono::steady_clock::now();
  stamp_ = now;
  end_ = std::move(end);
}

bool LiveLog::was_touched() {
  if (!touched_ || std::chrono::steady_clock::now() - *touched_ < time_for_an_append) return false;
  touched_.reset();
  return true;
}

// A read lease is refused while the file is open to write (fcntl(2)). Whoever opened it during our lease would send us
// SIGIO, which ends a process, so a signal that is ignored is asked for in its place.
LiveLog::Writers LiveLog::writers() const {
  const int descriptor = file_.descriptor();
  if (fcntl(descriptor, F_SETSIG, SIGURG) != 0) return Writers::Unknown;
  if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN ? Writers::Some : Writers::Unknown;
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  return Writers::None;
}

}  // namespace pqsign
