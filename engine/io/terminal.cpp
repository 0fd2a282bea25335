#include "engine/io/terminal.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <termios.h>

#include "engine/io/file.h"

namespace pqsign {

bool has_terminal() { return static_cast<bool>(File::open("/dev/tty", O_RDWR)); }

// libcrypto would read standard input if there were no terminal. It also turns the echo off only after it has shown
// the question, and so would let a quick answer be seen.
std::optional<SecretBytes> ask_terminal(const std::string& question, Typing typing) {
  const File terminal = File::open("/dev/tty", O_RDWR);
  termios before{};
  if (!terminal || tcgetattr(terminal.descriptor(), &before) != 0) return std::nullopt;
  termios silent = before;
  silent.c_lflag &= ~tcflag_t{ECHO};
  if (tcsetattr(terminal.descriptor(), TCSANOW, &silent) != 0) return std::nullopt;

  Secret<std::array<char, 1024>> typed;
  const int refusal =
      EVP_read_pw_string(typed.value.data(), typed.value.size() - 1, question.c_str(), typing == Typing::Twice ? 1 : 0);
  tcsetattr(terminal.descriptor(), TCSANOW, &before);
  if (refusal != 0) return std::nullopt;
  return SecretBytes(typed.value.data(), typed.value.data() + std::strlen(typed.value.data()));
}

}  // namespace pqsign
