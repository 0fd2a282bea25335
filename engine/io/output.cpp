#include "engine/io/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace pqsign {
namespace {

std::optional<int> standard_stream(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const auto named = status_of(path);
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open {};
    if (named && fstat(descriptor, &open) == 0 && id_of(open) == id_of(*named)) return descriptor;
  }
  return std::nullopt;
}

void keep_to_owner(const File& file) {
  const mode_t mode = file.status().st_mode;
  if (!S_ISREG(mode) || (mode & 0777) == 0600 || fchmod(file.descriptor(), 0600) == 0) return;
  throw system_error(fmt::format("cannot give {} mode 0600, which secrets need", file.name()));
}

}  // namespace

bool Output::is_live(const std::string& path) {
  const auto status = status_of(path);
  return standard_stream(path) || (status && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode));
}

Output::Output(const std::string& path, const Cancellation& cancellation, Readers readers) {
  if (const std::optional<int> descriptor = standard_stream(path)) {
    live_ = File::duplicate(*descriptor, path == "-" ? "standard output" : path, &cancellation);
    if (readers == Readers::Owner) keep_to_owner(live_);
  } else if (is_live(path)) {
    live_ = File::open(path, O_WRONLY, &cancellation);
    if (!live_) throw system_error("cannot write " + path);
  } else {
    const OptionalPath destination = destination_of(path);  // a link stays a link
    if (!destination) throw system_error("cannot write " + path);
    path_ = *destination;
    const auto older = status_of(path_);
    const mode_t usual = older ? older->st_mode & 0777 : 0666;
    pending_.emplace(AT_FDCWD, path_, path, cancellation, readers == Readers::Owner ? 0600 : usual);
    const auto there = status_of(path_);  // asked again: another run may have held the lock
    replaces_ = there.has_value();
    replaces_content_ = there && there->st_size > 0;
  }
}

void Output::write(std::string_view text) {
  if (text.empty()) return;
  (pending_ ? pending_->file() : live_).write(text);
  // The disk starts now, so that commit() has little to wait for. It reports any failure.
  if (pending_) sync_file_range(pending_->file().descriptor(), written_, std::ssize(text), SYNC_FILE_RANGE_WRITE);
  written_ += std::ssize(text);
}

void Output::commit() {
  if (!pending_) {
    if (written_ == 0) return;
    live_.sync();
    return live_.close();
  }
  pending_->file().sync();
  replaces_ ? pending_->replace() : pending_->create();
  pending_.reset();
  sync_directory_of(path_);
}

void Output::keep_partial() {
  if (ftruncate(pending_->file().descriptor(), written_) != 0) throw system_error("cannot write " + path_);
  pending_->replace(partial_suffix);
  pending_.reset();
}

}  // namespace pqsign
