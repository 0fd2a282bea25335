// Preloaded into pqsign by the tests.
//   $FAIL_CALL=NAME:N  call N of random, write, sync or rename fails, and says "injected" on standard error
//   $FIND_AT_EXIT=HEX  the exit status becomes 99 if those bytes are still anywhere in writable memory
//   $WHEN_READ=PATH    once the first bytes of that file have been read, the shell command $THEN runs to its end
//   $BEFORE_RENAME     this shell command runs to its end before each file is renamed over another name
//   $MOST_THREADS=N    only the first N threads start, and each refusal says "no thread" on standard error
//   $FILE_SYSTEM=KIND  nfs locks only a descriptor that can write, exfat has no links, neither has a rename that keeps
//                      an older file, and fuse reports a failed write only as the file is closed
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

bool fails(const char* name, int error) {
  static std::atomic<int> calls = 0;
  const char* wanted = std::getenv("FAIL_CALL");
  const size_t length = std::strlen(name);
  if (wanted == nullptr || std::strncmp(wanted, name, length) != 0) return false;
  if (++calls != std::strtol(wanted + length + 1, nullptr, 10)) return false;
  std::fputs("injected\n", stderr);
  errno = error;
  return true;
}

bool file_system_is(std::string_view kind) {
  const char* given = std::getenv("FILE_SYSTEM");
  return given != nullptr && given == kind;
}

bool writes_a_file(int descriptor) {
  struct stat file {};
  return fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

int failure(int error) {
  errno = error;
  return -1;
}

template <class Function>
Function* real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// With no environment, so that the command has no faults of its own.
void run_shell(const char* command) {
  std::array<const char*, 4> words = {"sh", "-c", command, nullptr};
  std::array<char*, 1> environment{};
  pid_t child = 0;
  int status = 1;
  if (posix_spawn(&child, "/bin/sh", nullptr, nullptr, const_cast<char**>(words.data()), environment.data()) == 0) {
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  }
  if (status != 0) _exit(98);
}

ssize_t after_read(int descriptor, ssize_t count) {
  static std::atomic<bool> done = false;
  const char* path = std::getenv("WHEN_READ");
  if (path == nullptr || count <= 0 || done) return count;
  struct stat watched {};
  struct stat file {};
  if (stat(path, &watched) != 0 || fstat(descriptor, &file) != 0) return count;
  if (watched.st_dev == file.st_dev && watched.st_ino == file.st_ino && !done.exchange(true)) {
    run_shell(std::getenv("THEN"));
  }
  return count;
}

// The bytes are held inverted, so that the search does not find its own copy.
__attribute__((destructor)) void find_at_exit() {
  const char* hex = std::getenv("FIND_AT_EXIT");
  if (hex == nullptr) return;
  std::array<uint8_t, 64> inverted{};
  const size_t size = std::strlen(hex) / 2;
  for (size_t i = 0; i < size; ++i) {
    const std::array<char, 3> digits = {hex[2 * i], hex[2 * i + 1]};
    inverted.at(i) = static_cast<uint8_t>(~std::strtoul(digits.data(), nullptr, 16));
  }
  FILE* maps = std::fopen("/proc/self/maps", "r");
  if (maps == nullptr) _exit(98);
  uint8_t* at = nullptr;
  uint8_t* end = nullptr;
  for (std::array<char, 5> access{}; std::fscanf(maps, "%p-%p %4s%*[^\n]", reinterpret_cast<void**>(&at),
                                                 reinterpret_cast<void**>(&end), access.data()) == 3;) {
    for (; access[1] == 'w' && at + size <= end; ++at) {
      size_t same = 0;
      while (same < size && (at[same] ^ inverted[same]) == 0xff) ++same;
      if (same == size) _exit(99);
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's own names are reserved ones
extern "C" {

ssize_t getrandom(void* out, size_t size, unsigned flags) {
  return fails("random", ENOSYS) ? -1 : real(getrandom, "getrandom")(out, size, flags);
}

int RAND_priv_bytes_ex(void* context, uint8_t* out, size_t size, unsigned strength) {
  return fails("random", EIO) ? 0 : real(RAND_priv_bytes_ex, "RAND_priv_bytes_ex")(context, out, size, strength);
}

ssize_t read(int descriptor, void* out, size_t size) {
  return after_read(descriptor, real(read, "read")(descriptor, out, size));
}

ssize_t pread(int descriptor, void* out, size_t size, off_t offset) {
  return after_read(descriptor, real(pread, "pread")(descriptor, out, size, offset));
}

// Like a disk that fills up, it first writes what it has room for.
ssize_t write(int descriptor, const void* data, size_t size) {
  if (!fails("write", ENOSPC)) return real(write, "write")(descriptor, data, size);
  if (real(write, "write")(descriptor, data, size / 2) >= 0) errno = ENOSPC;
  return -1;
}

int fsync(int descriptor) { return fails("sync", EIO) ? -1 : real(fsync, "fsync")(descriptor); }

int syncfs(int descriptor) noexcept { return fails("sync", EIO) ? -1 : real(syncfs, "syncfs")(descriptor); }

int renameat(int from_directory, const char* from, int to_directory, const char* to) noexcept {
  if (const char* command = std::getenv("BEFORE_RENAME")) run_shell(command);
  return fails("rename", ENOSPC) ? -1 : real(renameat, "renameat")(from_directory, from, to_directory, to);
}

int renameat2(int from_directory, const char* from, int to_directory, const char* to, unsigned flags) noexcept {
  if (flags != 0 && (file_system_is("nfs") || file_system_is("exfat"))) return failure(EINVAL);
  return fails("rename", ENOSPC) ? -1 : real(renameat2, "renameat2")(from_directory, from, to_directory, to, flags);
}

int link(const char* from, const char* to) noexcept { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

int linkat(int from_directory, const char* from, int to_directory, const char* to, int flags) noexcept {
  if (file_system_is("exfat")) return failure(EPERM);
  return real(linkat, "linkat")(from_directory, from, to_directory, to, flags);
}

int flock(int descriptor, int operation) noexcept {
  if (file_system_is("nfs") && (operation & LOCK_EX) != 0 && !writes_a_file(descriptor)) return failure(EBADF);
  return real(flock, "flock")(descriptor, operation);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*work)(void*), void* argument) noexcept {
  static std::atomic<int> asked = 0;
  const char* most = std::getenv("MOST_THREADS");
  if (most == nullptr || ++asked <= std::strtol(most, nullptr, 10)) {
    return real(pthread_create, "pthread_create")(thread, attributes, work, argument);
  }
  std::fputs("no thread\n", stderr);
  return EAGAIN;
}

int close(int descriptor) {
  const bool loses_data = file_system_is("fuse") && writes_a_file(descriptor) && ftruncate(descriptor, 0) == 0;
  const int result = real(close, "close")(descriptor);
  return loses_data ? failure(EIO) : result;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
