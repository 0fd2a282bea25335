#include "engine/keys/sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

std::optional<std::string> descriptor_in(const std::string& source) {
  const size_t label = source.ends_with(key_object_label) ? key_object_label.size() : 0;
  return after("fd:", source.substr(0, source.size() - label));
}

File open_descriptor(const std::string& number) {
  int descriptor = -1;
  const char* end = number.data() + number.size();
  if (std::from_chars(number.data(), end, descriptor).ptr != end || descriptor < 0) {
    throw RequestError("fd: must be followed by the number of a file descriptor");
  }
  return File::duplicate(descriptor, "fd:" + number);
}

// As OpenSSL prints a seed.
bool is_hex_with_colons(std::string_view source) {
  return source.size() >= 64 && source[2] == ':' && source.find_first_not_of("0123456789abcdefABCDEF: \n") == npos;
}

// Base64 of DER begins with M, and base64 of PEM with LS0t.
bool looks_like_a_key(const std::string& source) {
  if (is_hex_with_colons(source)) return !status_of(source);
  SecretBytes decoded;
  return source.size() >= 64 && (source.starts_with('M') || source.starts_with("LS0t")) && !status_of(source) &&
         from_loose_base64(source, decoded);
}

Sources files_in(const std::string& directory, std::initializer_list<std::string_view> extensions) {
  Sources files;
  std::error_code failed;
  for (const auto& entry : std::filesystem::directory_iterator(directory, failed)) {
    // As in the shell, * does not match a leading dot: macOS leaves ._NAME files beside the real ones.
    const bool hidden = entry.path().filename().native().starts_with('.');
    if (!hidden && std::ranges::count(extensions, entry.path().extension().native()) > 0) files.push_back(entry.path());
  }
  if (failed) throw system_error("cannot read " + directory, failed.value());
  if (files.empty()) {
    throw KeyError(fmt::format("the directory {} has no *{} file", directory, fmt::join(extensions, " or *")));
  }
  std::ranges::sort(files);
  return files;
}

SecretBytes read_key_file(const File& file) {
  return file.read_all(S_ISREG(file.status().st_mode) ? largest_key_file : largest_key_stream);
}

}  // namespace

std::optional<std::string> after(std::string_view prefix, const std::string& source) {
  return source.starts_with(prefix) ? std::optional(source.substr(prefix.size())) : std::nullopt;
}

std::optional<std::string> helper_scheme(const std::string& source) {
  const size_t end = source.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-");
  if (end == npos || source[end] != ':' || source[0] < 'a') return std::nullopt;
  if (is_hex_with_colons(source)) return std::nullopt;
  std::string scheme = source.substr(0, end);
  struct stat status {};
  if (scheme == "env" || scheme == "fd" || lstat(source.c_str(), &status) == 0) return std::nullopt;
  return scheme;
}

void refuse_pin_in(const std::string& source) {
  std::string plain;  // p11-kit passes over white space
  for (const unsigned char each : source) {
    if (std::isspace(each) == 0) plain += static_cast<char>(std::tolower(each));
  }
  if (!plain.starts_with("pkcs11:") || plain.find("pin-value=") == npos) return;
  throw RequestError("a PIN cannot be given in a URI, where every user of this machine can read it",
                     "give it with {--pin}");
}

bool is_directory_source(const std::string& source) {
  const auto status = path_behind(source) == source ? status_of(source) : std::nullopt;
  return status && S_ISDIR(status->st_mode);
}

Sources expand_sources(const Sources& sources, std::initializer_list<std::string_view> extensions) {
  Sources expanded;
  for (const std::string& source : sources) {
    const Sources files = is_directory_source(source) ? files_in(source, extensions) : Sources{source};
    expanded.insert(expanded.end(), files.begin(), files.end());
  }
  return expanded;
}

Sources every_file_of(const std::string& source) {
  namespace fs = std::filesystem;
  if (!is_directory_source(source)) return {source};
  Sources files;
  try {
    for (const auto& entry :
         fs::recursive_directory_iterator(source, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_directory()) continue;
      if (!entry.is_regular_file()) throw KeyError(entry.path().native() + " is not a regular file");
      files.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw system_error("cannot read all of " + source, error.code().value());
  }
  std::ranges::sort(files);
  return files;
}

OptionalPath path_behind(const std::string& source) {
  if (after("env:", source)) return std::nullopt;
  const auto number = descriptor_in(source);
  if (!number) return source;
  return *number == "0" ? "-" : "/dev/fd/" + *number;
}

SecretBytes read_variable(const std::string& name, IfEmpty if_empty) {
  const char* value = std::getenv(name.c_str());
  if (value != nullptr && (*value != '\0' || if_empty == IfEmpty::Accept)) return {value, value + std::strlen(value)};
  const bool surely_a_name = name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
  throw KeyError(fmt::format("the environment variable {} is {}",
                             surely_a_name ? name : "that follows env:", value == nullptr ? "not set" : "empty"),
                 "write env:NAME without a $, and export NAME; CI keeps secrets from the builds of forks");
}

File open_source(const std::string& source) {
  refuse_pin_in(source);
  if (helper_scheme(source)) {
    throw RequestError(fmt::format("cannot read {}: there is no such file, and a helper's key can only sign", source),
                       "'pqsign pubkey -k KEY' prints its public half");
  }
  if (looks_like_a_key(source)) {
    throw RequestError("a key's own text was given in place of its file", "put it in a variable, and give env:NAME");
  }
  const auto number = descriptor_in(source);
  return number ? open_descriptor(*number) : File::open_input(source);
}

SecretBytes read_key_source(const std::string& source) {
  const auto name = after("env:", source);
  SecretBytes bytes = name ? read_variable(*name, IfEmpty::Refuse) : read_key_file(open_source(source));
  return concerning(input_name(source), [&] { return decode_text(std::move(bytes)); });
}

}  // namespace pqsign
