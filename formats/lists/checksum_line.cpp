#include "formats/lists/checksum_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "engine/core/base/error.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t md5_digits = 32;  // the shortest digest
constexpr size_t sha1_digits = 40;
constexpr size_t longest_tag = 40;

size_t leading_hex_digits(std::string_view text) {
  return std::ranges::find_if(text, [](unsigned char c) { return std::isxdigit(c) == 0; }) - text.begin();
}

}  // namespace

std::optional<ChecksumLine> ChecksumLine::split(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const bool escaped = line.starts_with('\\');
  if (escaped) line.remove_prefix(1);
  if (const size_t end = leading_hex_digits(line); end >= md5_digits && end < line.size()) {
    if (line[end] != ' ' && line[end] != '\t') return std::nullopt;
    std::string_view name = line.substr(end + 1);
    if (name.starts_with(' ') || name.starts_with('*')) name.remove_prefix(1);
    return ChecksumLine({}, line.substr(0, end), name, escaped);
  }
  const size_t open = line.find('(');
  const size_t close = line.rfind(')');
  if (open == 0 || close == npos || open > close) return std::nullopt;
  const std::string_view rest = trimmed(line.substr(close + 1));
  if (!rest.starts_with('=') || !is_bare_digest(rest.substr(1))) return std::nullopt;
  return ChecksumLine(trimmed(line.substr(0, open)), trimmed(rest.substr(1)), line.substr(open + 1, close - open - 1),
                      escaped);
}

std::string ChecksumLine::path() const {
  if (!escaped_) return std::string(name_);
  std::string plain;
  for (size_t i = 0; i < name_.size(); ++i) {
    if (name_[i] != '\\') {
      plain += name_[i];
      continue;
    }
    switch (++i < name_.size() ? name_[i] : '\0') {
      case '\\': plain += '\\'; break;
      case 'n': plain += '\n'; break;
      case 'r': plain += '\r'; break;
      default: throw InputError("the name has an unknown escape");
    }
  }
  return plain;
}

Digest ChecksumLine::digest() const {
  Digest digest{find_digest(digest_name())};
  if (digest.algorithm == nullptr || !from_hex(hex_, ByteSpan(digest.bytes).first(digest.algorithm->size))) {
    throw InputError(fmt::format("pqsign has no digest {} of {} hex digits",
                                 tag_.empty() ? "at all" : tag_.substr(0, longest_tag), hex_.size()));
  }
  return digest;
}

std::string_view ChecksumLine::broken_digest() const {
  const std::string name = digest_name();
  if (name == "md5") return "an MD5";
  return name == "sha1" ? "a SHA-1" : "";
}

// As find_digest spells it, if it is there. Without a tag, the length decides.
std::string ChecksumLine::digest_name() const {
  if (tag_.empty()) {
    if (hex_.size() == md5_digits) return "md5";
    return hex_.size() == sha1_digits ? "sha1" : "sha" + std::to_string(4 * hex_.size());
  }
  std::string name;
  for (const unsigned char c : tag_.substr(0, longest_tag)) {
    name += std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  }
  if (name.starts_with("sha2_")) name.erase(3, 2);
  if (name.starts_with("sha_")) name.erase(3, 1);
  if (name == "blake2b_512" || name == "blake2b512") return "blake2b";
  return name == "sha512t256" ? "sha512_256" : name;
}

bool is_bare_digest(std::string_view line) {
  line = trimmed(line);
  return line.size() >= md5_digits && leading_hex_digits(line) == line.size();
}

// "NAME: 9F86D081 884C7D65 ...", in upper-case groups of two, four or eight digits, wrapped at 80 columns. With
// --print-mds, "SHA256 = " comes before them. After a long name they begin on the next line.
bool is_gpg_digest(std::string_view line) {
  constexpr size_t fewest_digits = 18;  // what fits on one line after the longest name, in pairs
  if (const size_t mark = line.find_last_of(":="); mark != npos) line.remove_prefix(mark + 1);
  line = trimmed(line);
  const size_t group = line.find(' ');
  if (group != 2 && group != 4 && group != 8) return false;
  size_t digits = 0;
  for (; !line.empty(); digits += group) {
    if (std::min(line.find_first_not_of("0123456789ABCDEF"), line.size()) != group) return false;
    line = trimmed(line.substr(group));
  }
  return digits >= fewest_digits;
}

}  // namespace pqsign
