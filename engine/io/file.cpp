#include "engine/io/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "engine/core/memory/large_vector.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

constexpr int cancellation_check_ms = 100;

// After a cancellation, a write that is interrupted this many times without any progress is given up.
constexpr int interruptions_of_a_stall = 3;

bool ready(int descriptor, short event, int milliseconds) {
  pollfd request{.fd = descriptor, .events = event};
  return poll(&request, 1, milliseconds) > 0;
}

bool is_requested(const Cancellation* cancellation) { return cancellation != nullptr && cancellation->requested(); }

void check_size(const std::string& name, size_t size, size_t limit) {
  if (size <= limit) return;
  const std::string shown = limit >> 20 != 0 ? fmt::format("{} MiB", limit >> 20) : fmt::format("{} KiB", limit >> 10);
  throw InputError(fmt::format("{} is larger than the limit of {}", name, shown),
                   "check that it is the file you meant");
}

}  // namespace

InputError changed_while_read(const std::string& name) {
  return InputError(name + " changed while it was read", "run the command again once nothing writes to it");
}

void confirm_still(const FileStamp& stamp, const std::string& path, const std::string& name) {
  const auto now = status_of(path);
  if (!now) throw InputError(name + " was removed during the job, after it was read");
  if (stamp_of(*now) == stamp) return;
  throw InputError(name + " changed during the job, after it was read",
                   "run the command again once nothing writes to it");
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  std::swap(cancellation_, other.cancellation_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const std::string& path, int flags, const Cancellation* cancellation) {
  File file(-1, path, cancellation);
  while ((file.descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC)) < 0 && errno == EINTR) {
    if (is_requested(cancellation)) throw Interrupted();
  }
  return file;
}

File File::open_input(const std::string& path, const Cancellation* cancellation) {
  if (path == "-") return duplicate(STDIN_FILENO, input_name(path), cancellation);
  File file = open(path, O_RDONLY, cancellation);
  if (!file) throw system_error("cannot read " + path);
  return file;
}

File File::duplicate(int descriptor, const std::string& name, const Cancellation* cancellation) {
  File file(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), name, cancellation);
  if (!file) throw system_error("cannot use " + name);
  return file;
}

File File::scratch(const std::string& name, const Cancellation* cancellation) {
  const char* variable = std::getenv("TMPDIR");
  const std::string directory = variable != nullptr && *variable != '\0' ? variable : "/tmp";
  const std::string action = fmt::format("cannot create {} in {}", name, directory);

  std::string path = directory + "/pqsign-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC), name, cancellation);
  if (file && unlink(path.c_str()) == 0) return file;
  throw SystemError(system_error(action).what(), "name another directory in TMPDIR");
}

struct stat File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) throw system_error("cannot examine " + name_);
  return status;
}

bool File::readable(int milliseconds) const { return ready(descriptor_, POLLIN, milliseconds); }

size_t File::read_some(ByteSpan buffer, const std::stop_token& stop) const {
  while (!readable(cancellation_check_ms)) {
    if (is_requested(cancellation_) || stop.stop_requested()) throw Interrupted();
  }
  return read_without_waiting(buffer);
}

size_t File::read_without_waiting(ByteSpan buffer) const {
  for (;;) {
    if (is_requested(cancellation_)) throw Interrupted();
    const ssize_t count = read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (errno != EINTR) throw system_error("cannot read " + name_);
  }
}

size_t File::read_into(ByteSpan buffer) const {
  size_t size = 0;
  for (size_t count = 1; count > 0 && size < buffer.size(); size += count) {
    count = read_without_waiting(buffer.subspan(size));
  }
  return size;
}

void File::read_at(ByteSpan buffer, uint64_t offset) const {
  while (!buffer.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset)));
    if (count < 0) throw system_error("cannot read " + name_);
    if (count == 0) throw changed_while_read(name_);
    buffer = buffer.subspan(count);
    offset += count;
  }
}

void File::seek(uint64_t offset) const {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) throw system_error("cannot read " + name_);
}

// The files of /proc are regular too, but have no size, and may say something else each time.
std::optional<uint64_t> File::offset_to_return_to() const {
  const struct stat now = status();
  const off_t offset = S_ISREG(now.st_mode) && now.st_size > 0 ? lseek(descriptor_, 0, SEEK_CUR) : -1;
  return offset < 0 ? std::nullopt : std::optional<uint64_t>(offset);
}

bool File::read_up_to(SecretBytes& text, size_t size) const {
  constexpr size_t smallest_read = 2048;
  constexpr size_t largest_read = size_t{1} << 16;
  while (text.size() < size) {
    const size_t had = text.size();
    text.resize(std::min(size, had + std::clamp(text.capacity() - had, smallest_read, largest_read)));
    text.resize(had + read_some(ByteSpan(text).subspan(had)));
    if (text.size() == had) return false;
  }
  return true;
}

void File::read_rest(SecretBytes& text, size_t limit) const {
  const struct stat before = status();
  check_size(name_, before.st_size, limit);
  constexpr size_t spare = 4096;  // so that the end is seen, and padding can be added, without growing
  reserve_large(text, before.st_size + spare);
  read_up_to(text, limit + 1);
  check_size(name_, text.size(), limit);
  if (S_ISREG(before.st_mode) && stamp_of(status()) != stamp_of(before)) throw changed_while_read(name_);
}

SecretBytes File::read_all(size_t limit) const {
  SecretBytes text;
  read_rest(text, limit);
  return text;
}

SecretBytes File::read_text(size_t limit) const {
  SecretBytes bytes = read_all(limit);
  return concerning(name_, [&] { return decode_text(std::move(bytes)); });
}

void File::copy_rest_to(const File& copy) const {
  Bytes buffer(size_t{1} << 20);
  for (size_t count = 0; (count = read_some(buffer)) > 0;) copy.write(as_text(buffer).substr(0, count));
}

void File::write(std::string_view text) const {
  for (int interruptions = 0; !text.empty();) {
    const ssize_t count = ::write(descriptor_, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
      interruptions = 0;
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) throw system_error("cannot write " + name_);
    // EAGAIN: whoever shares the pipe made it non-blocking.
    if (errno == EAGAIN && ready(descriptor_, POLLOUT, -1)) continue;
    if (is_requested(cancellation_) && ++interruptions == interruptions_of_a_stall) throw Interrupted();
  }
}

void File::sync() const {
  // EINVAL: it is not on a disk.
  if (TEMP_FAILURE_RETRY(fsync(descriptor_)) != 0 && errno != EINVAL) throw system_error("cannot write " + name_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw system_error("cannot write " + name_);
}

}  // namespace pqsign
