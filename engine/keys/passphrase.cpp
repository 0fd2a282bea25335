#include "engine/keys/passphrase.h"

#include "engine/keys/sources.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t longest_passphrase_file = size_t{64} * 1024;
constexpr const char* by_prompt = "prompt";

// However the text was saved.
SecretBytes first_line(SecretBytes text) {
  try {
    normalise_text(text);
  } catch (const Error&) {
    // Random bytes may begin as UTF-16 does, and are then taken as they are.
  }
  text.resize(std::min(text.size(), as_text(text).find_first_of("\r\n")));
  return text;
}

// OpenSSL keeps a carriage return and a byte-order mark, and stops at a NUL or after 1023 bytes.
SecretBytes openssl_line(SecretBytes text) {
  constexpr size_t longest = 1023;
  text.resize(std::min({text.size(), longest, as_text(text).find_first_of({"\n\0", 2})}));
  return text;
}

}  // namespace

Passphrase::Passphrase(std::optional<std::string> source, Listener& listener)
    : source_(std::move(source).value_or(by_prompt)), listener_(listener) {
  if (source_ == by_prompt || after("env:", source_) || after("file:", source_) || after("fd:", source_)) return;
  throw RequestError("a passphrase comes from env:NAME, file:PATH, fd:N or prompt, and is never given itself",
                     "other users can read a command line");
}

OptionalPath Passphrase::path_behind(const std::string& source) {
  return after("fd:", source) ? pqsign::path_behind(source) : after("file:", source);
}

std::span<const SecretBytes> Passphrase::to_open(const std::string& key_name) {
  if (readings_.empty()) obtain(key_name, false);
  return readings_;
}

ByteView Passphrase::to_protect(const std::string& key_name) {
  if (readings_.empty()) obtain(key_name, true);
  if (readings_.front().empty()) throw KeyError("the passphrase is empty");
  return readings_.front();
}

void Passphrase::obtain(const std::string& key_name, bool is_new) {
  if (source_ == by_prompt) {
    std::optional<SecretBytes> typed = listener_.ask_passphrase(key_name, is_new);
    if (!typed)
      throw KeyError("a passphrase is needed, and there is no terminal to ask for it", Remedy::GivePassphrase);
    return readings_.push_back(std::move(*typed));
  }
  const auto variable = after("env:", source_);
  const auto path = after("file:", source_);
  const SecretBytes text =
      variable ? read_variable(*variable, IfEmpty::Accept)
               : (path ? File::open_input(*path) : open_source(source_)).read_all(longest_passphrase_file);
  readings_ = {first_line(text), variable ? text : openssl_line(text)};
  if (equal_secrets(readings_[0], readings_[1])) readings_.pop_back();
}

}  // namespace pqsign
