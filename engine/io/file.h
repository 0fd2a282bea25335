// Open files.
#pragma once

#include <stop_token>
#include <string>

#include "engine/core/base/secret.h"
#include "engine/io/cancellation.h"
#include "engine/io/paths.h"

namespace pqsign {

InputError changed_while_read(const std::string& name);

// For a file that a job has read, and knows by `name`. Throws Error unless the path still leads to it, unchanged.
void confirm_still(const FileStamp& stamp, const std::string& path, const std::string& name);

class File {
 public:
  File() = default;
  // Takes over `descriptor`, which may be the -1 of a call that failed. Errors will mention `name`. Once `cancellation`
  // is requested, reading throws Interrupted, and so does writing to a pipe that has stalled.
  File(int descriptor, std::string name, const Cancellation* cancellation = nullptr)
      : descriptor_(descriptor), name_(std::move(name)), cancellation_(cancellation) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  // Like the system's open(), so the result may be empty, with errno set. It may wait for the other end of a pipe.
  static File open(const std::string& path, int flags, const Cancellation* cancellation = nullptr);

  // These throw Error. "-" is standard input.
  static File open_input(const std::string& path, const Cancellation* cancellation = nullptr);
  static File duplicate(int descriptor, const std::string& name, const Cancellation* cancellation = nullptr);
  // A file without a name, in TMPDIR, or in /tmp if that is empty or not set.
  static File scratch(const std::string& name, const Cancellation* cancellation);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  struct stat status() const;

  // Whether a read would return within that time.
  bool readable(int milliseconds) const;

  // Returns 0 at the end. While it waits for a pipe, `stop` too makes it throw Interrupted.
  size_t read_some(ByteSpan buffer, const std::stop_token& stop = {}) const;
  size_t read_without_waiting(ByteSpan buffer) const;
  // Until the buffer is full or the file ends. It waits for a pipe only if that was opened to be waited for.
  size_t read_into(ByteSpan buffer) const;
  void read_at(ByteSpan buffer, uint64_t offset) const;
  void seek(uint64_t offset) const;
  // Where the next read begins, if the same bytes can be read again from there. Standard input may begin anywhere.
  std::optional<uint64_t> offset_to_return_to() const;

  // Appends to `text` until it has `size` bytes. False if the file ends first.
  bool read_up_to(SecretBytes& text, size_t size) const;

  // Appends the rest of the file. Throws if that would make more than `limit` bytes, or if the file changes meanwhile.
  void read_rest(SecretBytes& text, size_t limit) const;
  SecretBytes read_all(size_t limit) const;
  // The same as UTF-8, however it was saved.
  SecretBytes read_text(size_t limit) const;

  void copy_rest_to(const File& copy) const;

  void write(std::string_view text) const;
  void sync() const;

  // NFS and FUSE may report a failed write only here, so whoever has written must call it.
  void close();

 private:
  int descriptor_ = -1;
  std::string name_;
  const Cancellation* cancellation_ = nullptr;
};

}  // namespace pqsign
