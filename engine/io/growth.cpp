#include "engine/io/growth.h"

#include <unistd.h>

#include <thread>

namespace pqsign {
namespace {

SecretBytes start_of(const File& file, size_t size) {
  SecretBytes start(size);
  start.resize(std::max<ssize_t>(0, pread(file.descriptor(), start.data(), size, 0)));
  return start;
}

}  // namespace

InputError shrank_while_read(const std::string& name) {
  return InputError(name + " shrank while it was read", "rotate a log by renaming it, not by truncating it");
}

bool is_at(const File& file, const std::string& path) {
  const auto named = status_of(path);
  return named && id_of(*named) == id_of(file.status());
}

GrowthWatch::GrowthWatch(const File& file) {
  const struct stat status = file.status();
  is_regular_ = S_ISREG(status.st_mode);
  first_ = stamp_of(status);
  largest_size_ = first_.size;
  if (is_regular_) start_ = start_of(file, std::min<size_t>(first_.size, 4096));
}

void GrowthWatch::check(const File& file) {
  if (!is_regular_) return;
  const FileStamp now = stamp_of(file.status());
  if (now.size < std::exchange(largest_size_, now.size)) throw shrank_while_read(file.name());
  if (now != first_ && start_of(file, start_.size()) != start_) throw changed_while_read(file.name());
}

void GrowthWatch::check_at_end(const File& file) {
  check(file);
  if (!is_regular_ || first_.size == 0 || !written_without_growing(file)) return;
  std::this_thread::sleep_for(time_for_an_append);
  if (written_without_growing(file)) throw changed_while_read(file.name());
}

bool GrowthWatch::written_without_growing(const File& file) const {
  const FileStamp now = stamp_of(file.status());
  if (now.size != first_.size || now == first_) return false;
  // Renaming a log moves its time of change too, but not its time of modification.
  return now.modified != first_.modified || is_at(file, file.name());
}

}  // namespace pqsign
