// libcrypto's prompt turns the echo off only after it has shown its question, and swallows Ctrl-C and Ctrl-Z.
#include "engine/io/terminal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "engine/io/file.h"

namespace pqsign {
namespace terminal {
namespace {

constexpr size_t longest_answer = 1023;  // as for OpenSSL, which may have to open the key
constexpr int patience_ms = 50;

// /dev/tty is one file for all terminals, so the lock is on the terminal's own.
bool try_lock(int command) {
  return isatty(STDERR_FILENO) != 1 || lockf(STDERR_FILENO, command, 0) == 0 || (errno != EAGAIN && errno != EACCES);
}

// A process in the background stops at tcdrain(), and so holds no lock while it waits there.
void await_turn(const File& file, const Cancellation* cancellation) {
  while ((tcdrain(file.descriptor()) != 0 && errno == EINTR) || !try_lock(F_TLOCK)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(patience_ms));
    if (cancellation != nullptr) cancellation->throw_if_requested();
  }
}

// The terminal is ours and does not echo, until this ends or a signal comes. Any thread may get that signal.
class Silence {
 public:
  Silence(const File& file, const Cancellation* cancellation) {
    await_turn(file, cancellation);
    descriptor_ = file.descriptor();
    is_broken_ = false;
    if (tcgetattr(descriptor_, &usual_) != 0) throw system_error("cannot use the terminal");
    silent_ = usual_;
    silent_.c_lflag = (usual_.c_lflag & ~tcflag_t{ECHO}) | ICANON;
    silent_.c_iflag |= ICRNL;

    struct sigaction action {};
    action.sa_handler = pass_on;
    sigfillset(&action.sa_mask);  // SIGTTOU would stop the handler half way, once a shell has taken the terminal back
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], nullptr, &usual_actions_[i]);
    for (const int signal : signals) sigaction(signal, &action, nullptr);

    const int cause = tcsetattr(descriptor_, TCSANOW, &silent_) == 0 ? 0 : errno;
    if (cause != 0 || is_broken_) restore();
    if (cause != 0) throw system_error("cannot turn the terminal's echo off", cause);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() {
    if (!is_broken_) restore();
  }

  static bool is_broken() { return is_broken_; }

 private:
  // A shell that has taken the terminal back may have set it up in its own way.
  static bool is_still_silent() {
    termios now{};
    return tcgetattr(descriptor_, &now) == 0 && now.c_lflag == silent_.c_lflag;
  }

  static void restore() {
    if (is_still_silent()) tcsetattr(descriptor_, TCSANOW, &usual_);
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &usual_actions_[i], nullptr);
    try_lock(F_ULOCK);
  }

  static void pass_on(int signal) {
    const int before = errno;
    tcflush(descriptor_, TCIFLUSH);  // or else the shell would read what has been typed so far
    restore();
    std::raise(signal);
    is_broken_ = true;
    errno = before;
  }

  static constexpr std::array signals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT};
  static inline int descriptor_ = -1;
  static inline termios usual_, silent_;
  static inline std::array<struct sigaction, signals.size()> usual_actions_;
  static inline std::atomic<bool> is_broken_;
};

enum class Ending { Line, File, Signal };

Ending read_line(const File& file, SecretBytes& typed) {
  while (!Silence::is_broken()) {
    if (!file.readable(patience_ms)) continue;
    Secret<uint8_t> byte;
    if (file.read_without_waiting({&byte.value, 1}) == 0) return Ending::File;
    if (byte.value == '\n') return Ending::Line;
    typed.push_back(byte.value);
  }
  return Ending::Signal;
}

}  // namespace
}  // namespace terminal

// If the process outlives a signal, as it does Ctrl-Z, it asks again.
std::optional<SecretBytes> ask_terminal(const std::string& question, const Cancellation* cancellation) {
  const File file = File::open("/dev/tty", O_RDWR, cancellation);
  if (!file) return std::nullopt;
  for (;;) {
    if (cancellation != nullptr) cancellation->throw_if_requested();
    const terminal::Silence silence(file, cancellation);
    file.write(question);
    SecretBytes typed;
    const terminal::Ending ending = terminal::read_line(file, typed);
    if (ending == terminal::Ending::Signal) continue;

    file.write("\n");
    if (ending == terminal::Ending::File && typed.empty()) throw KeyError("nothing was typed");
    if (typed.size() <= terminal::longest_answer) return typed;
    throw KeyError(fmt::format("what was typed is longer than the limit of {} bytes", terminal::longest_answer));
  }
}

}  // namespace pqsign
