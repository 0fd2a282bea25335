// pqsign-key-pkcs11: the key helper for a token. The vendor's module is loaded here, and never in pqsign.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "engine/io/file.h"
#include "engine/keys/pkcs11/token_key.h"

namespace pqsign::pkcs11 {
namespace {

template <class Line>
void say(const File& output, const Line& line) {
  TextBuffer text;
  helper::write(text, line);
  output.write(text.view());
}

// PKCS#11 3.2 has no external mu, and a session makes one signature at a time.
void serve(const File& output) {
  helper::Reader reader;
  std::string line;
  if (!std::getline(std::cin, line)) return;
  TokenKey key(reader.greeting(line));
  std::signal(SIGINT, SIG_IGN);  // after Ctrl-C, pqsign may still want a last signature
  say(output, helper::Introduction{.public_key = key.public_key(), .accepts_message = true});
  while (std::getline(std::cin, line)) {
    const helper::Request request = reader.request(line);
    helper::Answer answer{request.id};
    try {
      if (request.is_mu) throw RequestError("a token takes no external mu");
      answer.signature = key.sign(request.bytes, request.context);
    } catch (const Error& error) {
      answer.error = error.what();
    }
    say(output, answer);
  }
}

}  // namespace
}  // namespace pqsign::pkcs11

int main(int argc, char** /*argv*/) {
  using namespace pqsign;
  constexpr int trouble = 2;
  if (argc > 1) {
    std::cerr << "pqsign runs this program for a key that begins with pkcs11:. See pqsign-keys(7).\n";
    return trouble;
  }
  std::ios::sync_with_stdio(false);
  const File output = File::duplicate(STDOUT_FILENO, "standard output");
  try {
    // No other process may read the PIN, and what a module prints must not be taken for an answer.
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) throw system_error("cannot start");
    pkcs11::serve(output);
    return EXIT_SUCCESS;
  } catch (const std::exception& exception) {
    pkcs11::say(output, helper::Answer{.error = exception.what()});
    return trouble;
  }
}
