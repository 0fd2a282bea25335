// libcrypto's prompt turns the echo off only after it has shown its question, and swallows Ctrl-C and Ctrl-Z.
#include "engine/io/terminal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <termios.h>

#include <csignal>

#include "engine/io/file.h"

namespace pqsign {
namespace terminal {
namespace {

constexpr size_t longest_answer = 1023;  // as for OpenSSL, which may have to open the key

class Silence {
 public:
  explicit Silence(const File& terminal) : descriptor_(terminal.descriptor()) {
    if (tcgetattr(descriptor_, &usual_) != 0) throw system_error("cannot use the terminal");
    silent_ = usual_;
    silent_.c_lflag = (usual_.c_lflag & ~tcflag_t{ECHO}) | ECHONL | ICANON;
    silent_.c_iflag |= ICRNL;
    current = this;
    for (const int signal : signals) intercept(signal);
    if (TEMP_FAILURE_RETRY(tcsetattr(descriptor_, TCSANOW, &silent_)) == 0) return;
    const int cause = errno;
    end();
    throw system_error("cannot turn the terminal's echo off", cause);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { end(); }

 private:
  static constexpr std::array signals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP};
  static inline Silence* current = nullptr;

  void intercept(int signal) {
    struct sigaction action {};
    action.sa_handler = pass_on;
    action.sa_flags = SA_NODEFER;
    sigaction(signal, &action, &usual_actions_[signal]);
  }

  // It returns from raise() if the process only stops for a while, or handles the signal.
  static void pass_on(int signal) {
    const int before = errno;
    tcsetattr(current->descriptor_, TCSANOW, &current->usual_);
    sigaction(signal, &current->usual_actions_[signal], nullptr);
    std::raise(signal);
    current->intercept(signal);
    tcsetattr(current->descriptor_, TCSANOW, &current->silent_);
    errno = before;
  }

  void end() {
    silent_ = usual_;  // in case a signal comes now
    tcsetattr(descriptor_, TCSANOW, &usual_);
    for (const int signal : signals) sigaction(signal, &usual_actions_[signal], nullptr);
  }

  const int descriptor_;
  termios usual_{};
  termios silent_{};
  std::array<struct sigaction, NSIG> usual_actions_{};
};

}  // namespace
}  // namespace terminal

std::optional<SecretBytes> ask_terminal(const std::string& question, const Cancellation* cancellation) {
  const File file = File::open("/dev/tty", O_RDWR, cancellation);
  if (!file) return std::nullopt;
  const terminal::Silence silence(file);
  file.write(question);

  SecretBytes typed;
  for (Secret<uint8_t> byte; file.read_some({&byte.value, 1}) == 1 && byte.value != '\n';) typed.push_back(byte.value);
  if (typed.size() <= terminal::longest_answer) return typed;
  throw KeyError(fmt::format("what was typed is longer than the limit of {} bytes", terminal::longest_answer));
}

}  // namespace pqsign
