#include "cli/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>

#include "cli/log.h"
#include "cli/process.h"

namespace pqsign {
namespace {

constexpr int interrupt_check_ms = 100;

const char* hint_for(int code) {
  switch (code) {
    case ENOENT: return "check the path; a listed one starts at --root, or else at the working directory";
    case EACCES:
    case EPERM: return "check the permissions of the file and of its directory";
    case EROFS: return "write the signatures elsewhere, with --signature-dir or --signatures";
    case ENOSPC:
    case EDQUOT: return "free some space, and run the command again";
    case EISDIR: return "--tree takes every file below a directory";
    default: return "";
  }
}

bool ready(int descriptor, short event, int milliseconds) {
  pollfd request{.fd = descriptor, .events = event};
  return poll(&request, 1, milliseconds) > 0;
}

}  // namespace

Error system_error(const std::string& action, int code) {
  return SystemError(action + ": " + std::generic_category().message(code), hint_for(code));
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::string resolved_path(const std::string& path) {
  std::error_code failed;
  const std::filesystem::path absolute = std::filesystem::absolute(path, failed);
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(absolute, failed);
  return failed ? absolute : resolved;
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open_input(const std::string& path) {
  if (path == "-") return duplicate(STDIN_FILENO, input_name(path));
  File file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  if (!file) throw system_error("cannot read " + path);
  return file;
}

File File::duplicate(int descriptor, const std::string& name) {
  File file(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), name);
  if (!file) throw system_error("cannot use " + name);
  return file;
}

struct stat File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) throw system_error("cannot examine " + name_);
  return status;
}

bool File::readable(int milliseconds) const { return ready(descriptor_, POLLIN, milliseconds); }

size_t File::read_some(ByteSpan buffer, const std::stop_token& stop) const {
  while (!readable(interrupt_check_ms)) {
    if (interrupted() || stop.stop_requested()) throw Interrupted();
  }
  return read_without_waiting(buffer);
}

size_t File::read_without_waiting(ByteSpan buffer) const {
  if (interrupted()) throw Interrupted();
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, buffer.data(), buffer.size()));
  if (count < 0) throw system_error("cannot read " + name_);
  return count;
}

void File::read_at(ByteSpan buffer, uint64_t offset) const {
  const ssize_t count =
      TEMP_FAILURE_RETRY(pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset)));
  if (count < 0) throw system_error("cannot read " + name_);
  if (count != std::ssize(buffer)) throw RequestError(name_ + " changed while it was read");
}

void File::read_rest(SecretBytes& text, size_t limit) const {
  const auto check = [&](size_t size) {
    if (size <= limit) return;
    const bool mebibytes = limit >> 20 != 0;
    throw RequestError(fmt::format("{} is larger than the limit of {} {}iB", name_, limit >> (mebibytes ? 20 : 10),
                                   mebibytes ? 'M' : 'K'),
                       "check that it is the file you meant");
  };
  const auto expected = static_cast<size_t>(status().st_size);
  check(expected);
  constexpr size_t spare = 4096;  // so that the end is seen, and padding can be added, without growing
  text.reserve(expected + spare);
  for (size_t count = 1; count > 0; check(text.size())) {
    const size_t size = text.size();
    text.resize(size + std::clamp<size_t>(text.capacity() - size, spare / 2, size_t{1} << 16));
    count = read_some(ByteSpan(text).subspan(size));
    text.resize(size + count);
  }
}

SecretBytes File::read_all(size_t limit) const {
  SecretBytes text;
  read_rest(text, limit);
  return text;
}

void File::write(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor_, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {  // whoever shares the pipe made it non-blocking
      ready(descriptor_, POLLOUT, -1);
    } else if (errno != EINTR) {
      throw system_error("cannot write " + name_);
    }
  }
}

void File::sync() const {
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw system_error("cannot write " + name_);  // EINVAL: not a disk
}

void print(std::string_view text) {
  if (text.empty()) return;
  log::progress("");
  File::duplicate(STDOUT_FILENO, "standard output").write(text);
}

}  // namespace pqsign
