// Open files, and their identities.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/core/error.h"
#include "engine/core/secret.h"

namespace pqsign {

struct FileId {
  dev_t device = 0;
  ino_t inode = 0;

  FileId() = default;
  explicit FileId(const struct stat& status) : device(status.st_dev), inode(status.st_ino) {}
  auto operator<=>(const FileId&) const =
      default;  // NOLINT(modernize-use-nullptr): it takes the implied 0 for a pointer
};

// "`action`: what errno says", with the usual next step for that errno.
Error system_error(const std::string& action, int code = errno);

// "standard input" for "-".
std::string input_name(const std::string& path);

// Follows links. Empty if there is no such file.
std::optional<struct stat> status_of(const std::string& path);

// Absolute, with links resolved as far as the path exists.
std::string resolved_path(const std::string& path);

class File {
 public:
  File() = default;
  // Takes over `descriptor`, which may be the -1 of a call that failed. Errors will mention `name`.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  // "-" is standard input.
  static File open_input(const std::string& path);
  static File duplicate(int descriptor, const std::string& name);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  struct stat status() const;

  // Whether a read would return within that time.
  bool readable(int milliseconds) const;

  // Returns 0 at the end. While it waits for a pipe, an interrupt or `stop` makes it throw Interrupted.
  size_t read_some(ByteSpan buffer, const std::stop_token& stop = {}) const;
  size_t read_without_waiting(ByteSpan buffer) const;
  void read_at(ByteSpan buffer, uint64_t offset) const;

  // Appends the rest of the file. Throws if that would make more than `limit` bytes.
  void read_rest(SecretBytes& text, size_t limit) const;
  SecretBytes read_all(size_t limit) const;

  void write(std::string_view text) const;
  void sync() const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

void print(std::string_view text);

}  // namespace pqsign
