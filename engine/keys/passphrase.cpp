#include "engine/keys/passphrase.h"

#include <fmt/core.h>
#include <unistd.h>

#include "engine/keys/sources.h"
#include "formats/keys/key_reader.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t longest_passphrase_file = size_t{64} * 1024;
constexpr const char* by_prompt = "prompt";
constexpr const char* no_terminal = "there is no terminal on standard error to ask for it";

// However the text was saved.
SecretBytes first_line(SecretBytes text) {
  text = decode_if_text(std::move(text));
  text.resize(std::min(text.size(), as_text(text).find_first_of("\r\n")));
  return text;
}

// Random bytes soon have a line break, and every file in PEM begins alike.
bool first_line_is_scrap(const SecretBytes& file) {
  const SecretBytes decoded = decode_if_text(file);
  const std::string_view text = trimmed(as_text(decoded));
  return text.starts_with("-----BEGIN ") || (!is_utf8(text) && text.find_first_of("\r\n") != npos);
}

// OpenSSL keeps a carriage return and a byte-order mark, and stops at a NUL or after 1023 bytes.
SecretBytes openssl_line(SecretBytes text) {
  constexpr size_t longest = 1023;
  text.resize(std::min({text.size(), longest, as_text(text).find_first_of({"\n\0", 2})}));
  return text;
}

SecretBytes read_secret_source(const std::string& source) {
  if (const auto variable = after("env:", source)) return read_variable(*variable, IfEmpty::Accept);
  const auto path = after("file:", source);
  const File file = path ? File::open_input(*path) : open_source(source);
  if (isatty(file.descriptor()) == 1) {
    throw RequestError(source + " is a terminal, which would show the secret", "give 'prompt' in its place");
  }
  return file.read_all(longest_passphrase_file);
}

std::vector<SecretBytes> distinct(std::initializer_list<SecretBytes> readings) {
  std::vector<SecretBytes> kept;
  for (const SecretBytes& reading : readings) {
    const auto is_same = [&](const SecretBytes& other) { return equal_secrets(reading, other); };
    if (std::ranges::none_of(kept, is_same)) kept.push_back(reading);
  }
  return kept;
}

}  // namespace

std::vector<SecretBytes> readings_of(ByteView passphrase) {
  const SecretBytes whole(passphrase.begin(), passphrase.end());
  return distinct({whole, first_line(whole)});
}

void check_secret_source(const std::string& source, const std::string& what) {
  if (source == by_prompt || after("env:", source) || after("file:", source) || after("fd:", source)) return;
  throw RequestError(what + " comes from env:NAME, file:PATH, fd:N or prompt, and is never given itself",
                     "other users can read a command line");
}

Passphrase::Passphrase(std::optional<std::string> source, Listener& listener, std::string_view option)
    : source_(std::move(source).value_or(by_prompt)), listener_(listener), option_(option) {
  check_secret_source(source_, "a passphrase");
}

OptionalPath Passphrase::path_behind(const std::string& source) {
  return after("fd:", source) ? pqsign::path_behind(source) : after("file:", source);
}

std::span<const SecretBytes> Passphrase::to_open(const std::string& key_name) {
  if (readings_.empty()) obtain(key_name, false);
  return readings_;
}

void Passphrase::open_one_of_several(const std::string& key_name, const std::function<void()>& open) {
  const bool has_earlier_answers = source_ == by_prompt && !readings_.empty();
  try {
    open();
  } catch (const WrongPassphrase&) {
    if (!readings_.empty() && readings_.front().empty()) throw KeyError("the passphrase is empty");
    if (!has_earlier_answers) throw;
    obtain(key_name, false);
    open();
  }
}

SecretBytes Passphrase::decrypt(Algorithms algorithms, const KeyMember& member, const std::string& key_name) {
  SecretBytes plain;
  open_one_of_several(key_name, [&] { plain = decrypt_member(algorithms, member, to_open(key_name)); });
  return plain;
}

ByteView Passphrase::to_protect(const std::string& key_name) {
  if (readings_.empty()) obtain(key_name, true);
  if (is_empty_passphrase(readings_.front())) throw KeyError("the new passphrase is empty");
  if (is_scrap_) {
    throw KeyError(source_ + " is binary or in PEM, and only its first line would be the new passphrase",
                   "give one line of text, as 'openssl rand -hex 32' prints");
  }
  return readings_.front();
}

void Passphrase::obtain(const std::string& key_name, bool is_new) {
  if (source_ == by_prompt) {
    std::optional<SecretBytes> typed = listener_.ask_passphrase(key_name, is_new);
    if (!typed) {
      throw KeyError(fmt::format("a {}passphrase is needed, and {}", is_new ? "new " : "", no_terminal),
                     fmt::format("give {{{}}} env:NAME, file:PATH or fd:N", option_));
    }
    const std::vector<SecretBytes> readings = readings_of(*typed);
    readings_.insert(readings_.begin(), readings.begin(), readings.end());
    return;
  }
  const SecretBytes text = read_secret_source(source_);
  is_scrap_ = first_line_is_scrap(text);
  readings_ = distinct({first_line(text), after("env:", source_) ? text : openssl_line(text), text});
}

SecretBytes read_pin(const std::string& source, const std::string& key_name, Listener& listener) {
  check_secret_source(source, "a PIN");
  std::optional<SecretBytes> pin = source == by_prompt ? listener.ask_pin(key_name) : read_secret_source(source);
  if (!pin)
    throw KeyError(fmt::format("a PIN is needed, and {}", no_terminal), "give {--pin} env:NAME, file:PATH or fd:N");
  pin = first_line(std::move(*pin));
  if (pin->empty()) throw KeyError("the PIN is empty, and a token would count that as a wrong one");
  if (!is_utf8(as_text(*pin))) throw KeyError("the PIN is not UTF-8");
  return std::move(*pin);
}

}  // namespace pqsign
