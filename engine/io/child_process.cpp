#include "engine/io/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "engine/core/base/owned.h"

namespace pqsign {
namespace {

bool is_program(const std::string& path) {
  const auto status = status_of(path);
  return status && S_ISREG(status->st_mode) && access(path.c_str(), X_OK) == 0;
}

struct Pipe {
  File reading;
  File writing;

  explicit Pipe(const std::string& name) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot make a pipe for " + name);
    reading = File(ends[0], name);
    writing = File(ends[1], name);
  }
};

File without_blocking(File file) {
  if (fcntl(file.descriptor(), F_SETFL, O_NONBLOCK) != 0) throw system_error("cannot use a pipe for " + file.name());
  return file;
}

// It ends in a null pointer.
std::vector<char*> environment_without(std::span<const std::string> withheld) {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::count(withheld, text.substr(0, text.find('='))) == 0) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

// glibc can close them all in a child only from 2.34.
std::vector<int> open_descriptors() {
  std::error_code error;
  const std::filesystem::directory_iterator entries("/proc/self/fd", error);
  if (error) throw system_error("cannot list /proc/self/fd", error.value());
  std::vector<int> descriptors;
  for (const auto& entry : entries) descriptors.push_back(std::stoi(entry.path().filename()));
  return descriptors;
}

pid_t spawn(std::string path, const File& input, const File& output, const std::vector<char*>& environment,
            bool own_group) {
  const auto check = [&](int code) {
    if (code != 0) throw system_error("cannot run " + path, code);
  };
  posix_spawn_file_actions_t files;
  check(posix_spawn_file_actions_init(&files));
  const Owned<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> files_owner(&files);
  check(posix_spawn_file_actions_adddup2(&files, input.descriptor(), STDIN_FILENO));
  check(posix_spawn_file_actions_adddup2(&files, output.descriptor(), STDOUT_FILENO));
  for (const int descriptor : open_descriptors()) {  // one of them may hold a passphrase
    if (descriptor > STDERR_FILENO) check(posix_spawn_file_actions_addclose(&files, descriptor));
  }

  // A signal that is ignored here would otherwise be ignored there.
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGPIPE);
  sigaddset(&ignored_here, SIGXFSZ);
  posix_spawnattr_t attributes;
  check(posix_spawnattr_init(&attributes));
  const Owned<posix_spawnattr_t, posix_spawnattr_destroy> attributes_owner(&attributes);
  check(posix_spawnattr_setsigdefault(&attributes, &ignored_here));
  check(posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (own_group ? POSIX_SPAWN_SETPGROUP : 0)));

  const std::array<char*, 2> arguments = {path.data(), nullptr};
  pid_t id = 0;
  check(posix_spawn(&id, path.c_str(), &files, &attributes, arguments.data(), environment.data()));
  return id;
}

}  // namespace

OptionalPath find_program(const std::string& name) {
  if (const OptionalPath running = real_path("/proc/self/exe")) {
    if (std::string path = std::string(directory_part(*running)) + name; is_program(path)) return path;
  }
  const char* variable = std::getenv("PATH");
  for (std::string_view rest = variable != nullptr ? variable : ""; !rest.empty();) {
    const std::string_view directory = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), directory.size() + 1));
    // An empty entry, which an unset variable leaves, would mean the working directory.
    if (std::string path = fmt::format("{}/{}", directory, name); !directory.empty() && is_program(path)) return path;
  }
  return std::nullopt;
}

ChildProcess::ChildProcess(const std::string& path, std::span<const std::string> withheld)
    : own_group_(!File::open("/dev/tty", O_RDONLY | O_NONBLOCK)) {
  Pipe to_child(path);
  Pipe from_child(path);
  input_ = without_blocking(std::move(to_child.writing));
  output_ = without_blocking(std::move(from_child.reading));
  id_ = spawn(path, to_child.reading, from_child.writing, environment_without(withheld), own_group_);
}

bool ChildProcess::exits_within(std::chrono::milliseconds time) {
  const auto deadline = std::chrono::steady_clock::now() + time;
  while (id_ != 0 && waitpid(id_, &status_, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  id_ = 0;
  return true;
}

std::optional<std::string> ChildProcess::end(std::chrono::milliseconds patience) {
  close_input();
  if (exits_within(patience)) {
    return WIFSIGNALED(status_) ? fmt::format("was killed by signal {}", WTERMSIG(status_))
                                : fmt::format("exited with status {}", WEXITSTATUS(status_));
  }
  for (const int signal : {SIGTERM, SIGKILL}) {
    kill(own_group_ ? -id_ : id_, signal);
    if (exits_within(std::chrono::milliseconds(500))) break;
  }
  id_ = 0;  // one that is stuck in a driver is not waited for
  return std::nullopt;
}

}  // namespace pqsign
