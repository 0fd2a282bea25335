#include "engine/io/live_log.h"

#include "engine/io/growth.h"

namespace pqsign {
namespace {

constexpr uint64_t remembered_size = uint64_t{64} << 10;
constexpr std::chrono::seconds time_to_reopen{1};

Bytes bytes_before(const File& file, uint64_t end) {
  Bytes bytes(std::min(end, remembered_size));
  file.read_at(bytes, end - bytes.size());
  return bytes;
}

}  // namespace

InputError rewritten_while_followed(const std::string& name) {
  return InputError(name + " was rewritten while it was followed", "a log may only grow; rotate it by renaming it");
}

LiveLog::LiveLog(const File& file)
    : file_(file), stamp_(stamp_of(file.status())), end_(bytes_before(file, stamp_.size)) {}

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
  stamp_ = now;
  end_ = std::move(end);
}

LiveLog::State LiveLog::look() {
  check();
  if (was_rotated()) return State::Rotated;
  if (!touched_ || std::chrono::steady_clock::now() - *touched_ < time_for_an_append) return State::Live;
  touched_.reset();
  return State::Touched;
}

bool LiveLog::was_rotated() {
  const auto now = std::chrono::steady_clock::now();
  if (renamed_) return now - *renamed_ >= time_to_reopen;
  if (const auto named = status_of(file_.name()); named && id_of(*named) == stamp_.id) return false;
  if (file_.status().st_nlink == 0) {
    throw InputError(file_.name() + " was removed or replaced while it was followed", "rotate a log by renaming it");
  }
  renamed_ = now;
  return false;
}

}  // namespace pqsign
