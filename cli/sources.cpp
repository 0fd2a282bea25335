#include "cli/sources.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t longest_passphrase = size_t{64} * 1024;

std::optional<std::string> after(std::string_view prefix, const std::string& source) {
  return source.starts_with(prefix) ? std::optional(source.substr(prefix.size())) : std::nullopt;
}

SecretBytes read_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value != nullptr && *value != '\0') return {value, value + std::strlen(value)};
  const bool surely_a_name = name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
  throw RequestError(fmt::format("the environment variable {} is {}",
                                 surely_a_name ? name : "that follows env:", value == nullptr ? "not set" : "empty"),
                     "write env:NAME without a $, and export NAME; CI keeps secrets from the builds of forks");
}

File open_descriptor(const std::string& number) {
  int descriptor = -1;
  const char* end = number.data() + number.size();
  if (std::from_chars(number.data(), end, descriptor).ptr != end || descriptor < 0) {
    throw RequestError("fd: must be followed by the number of a file descriptor");
  }
  return File::duplicate(descriptor, "fd:" + number);
}

// Base64 of DER begins with M, and base64 of PEM with LS0t.
bool looks_like_a_key(const std::string& source) {
  SecretBytes decoded;
  return source.size() >= 64 && (source.starts_with('M') || source.starts_with("LS0t")) && !status_of(source) &&
         from_loose_base64(source, decoded);
}

SecretBytes prompt(const std::string& key_name) {
  if (isatty(STDERR_FILENO) != 1 || !File(open("/dev/tty", O_RDWR | O_CLOEXEC), "")) {
    throw RequestError("the key is encrypted, and there is no terminal to ask for its passphrase",
                       "give --passphrase env:NAME, file:PATH or fd:N");
  }
  Secret<std::array<char, 1024>> typed;
  const std::string question = fmt::format("Passphrase for {}: ", printable(key_name));
  if (EVP_read_pw_string(typed.value.data(), typed.value.size() - 1, question.c_str(), 0) != 0) {
    throw RequestError("no passphrase was given");
  }
  return {typed.value.data(), typed.value.data() + std::strlen(typed.value.data())};
}

void guard_source(Guard& guard, const std::string& source, const std::string& what) {
  const auto number = after("fd:", source);
  if (!after("env:", source)) guard.add_input(!number ? source : *number == "0" ? "-" : "/dev/fd/" + *number, what);
}

}  // namespace

std::vector<std::string> expand_sources(const std::vector<std::string>& sources, std::string_view extension) {
  std::vector<std::string> expanded;
  for (const std::string& source : sources) {
    const auto status = after("env:", source) || after("fd:", source) ? std::nullopt : status_of(source);
    if (!status || !S_ISDIR(status->st_mode)) {
      expanded.push_back(source);
      continue;
    }
    const auto first = std::ssize(expanded);
    std::error_code failed;
    for (const auto& entry : std::filesystem::directory_iterator(source, failed)) {
      // As in the shell, * does not match a leading dot: macOS leaves ._NAME files beside the real ones.
      const bool hidden = entry.path().filename().native().starts_with('.');
      if (entry.path().extension() == extension && !hidden) expanded.push_back(entry.path());
    }
    if (failed) throw system_error("cannot read " + source, failed.value());
    if (std::ssize(expanded) == first)
      throw RequestError(fmt::format("the directory {} has no *{} file", source, extension));
    std::sort(expanded.begin() + first, expanded.end());
  }
  return expanded;
}

SecretBytes read_source(const std::string& source, size_t file_limit, size_t stream_limit) {
  if (const auto name = after("env:", source)) return read_variable(*name);
  if (looks_like_a_key(source)) {
    throw RequestError("a key's own text was given in place of its file", "put it in a variable, and give env:NAME");
  }
  const auto number = after("fd:", source);
  const File file = number ? open_descriptor(*number) : File::open_input(source);
  return file.read_all(S_ISREG(file.status().st_mode) ? file_limit : stream_limit);
}

void guard_sources(Guard& guard, const std::vector<std::string>& sources, std::string_view extension) {
  for (const std::string& source : sources) {
    try {
      for (const std::string& file : expand_sources({source}, extension)) guard_source(guard, file, "a key");
    } catch (const Error&) {
      // Loading the keys reports it. The other sources must still be guarded.
    }
  }
}

void guard_passphrase(Guard& guard, const OptionalText& source) {
  if (source) guard_source(guard, after("file:", *source).value_or(*source), "the passphrase file");
}

Passphrase::Passphrase(OptionalText source) : source_(std::move(source)) {
  if (!source_ || after("env:", *source_) || after("file:", *source_) || after("fd:", *source_)) return;
  throw RequestError("--passphrase takes env:NAME, file:PATH or fd:N, never the passphrase itself",
                     "other users can read a command line");
}

const SecretBytes& Passphrase::get(const std::string& key_name) {
  if (value_) return *value_;
  if (!source_) return value_.emplace(prompt(key_name));
  const auto path = after("file:", *source_);
  SecretBytes text = path ? File::open_input(*path).read_all(longest_passphrase)
                          : read_source(*source_, longest_passphrase, longest_passphrase);
  normalise_text(text);
  text.resize(std::min(text.size(), as_text(text).find_first_of("\r\n")));  // its first line, as OpenSSL takes it
  if (text.empty()) throw RequestError("the passphrase is empty");
  return value_.emplace(std::move(text));
}

}  // namespace pqsign
