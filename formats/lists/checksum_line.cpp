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

// As find_digest spells it, if it is there.
std::string digest_named_by(std::string_view tag) {
  std::string name;
  for (const unsigned char c : tag.substr(0, longest_tag)) {
    name += std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  }
  if (name.starts_with("sha2_")) name.erase(3, 2);
  if (name.starts_with("sha_")) name.erase(3, 1);
  if (name == "blake2b_512" || name == "blake2b512") return "blake2b";
  return name == "sha512t256" ? "sha512_256" : name;
}

}  // namespace

std::optional<ChecksumLine> ChecksumLine::split(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const bool escaped = line.starts_with('\\');
  if (escaped) line.remove_prefix(1);
  if (const size_t end = leading_hex_digits(line); end >= md5_digits && end < line.size()) {
    if (line[end] != ' ' && line[end] != '\t') return std::nullopt;
    std::string_view name = line.substr(end + 1);
    const bool may_be_marked = name.starts_with('U') || name.starts_with('^');
    if (name.starts_with(' ') || name.starts_with('*')) name.remove_prefix(1);
    ChecksumLine sum({}, line.substr(0, end), name, escaped);
    sum.name_may_be_marked_ = may_be_marked;
    return sum;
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
  if (name == "rmd160") return "a RIPEMD-160";
  return name == "sha1" ? "a SHA-1" : "";
}

// Without a tag, the length decides.
std::string ChecksumLine::digest_name() const {
  if (tag_.empty()) {
    if (hex_.size() == md5_digits) return "md5";
    return hex_.size() == sha1_digits ? "sha1" : "sha" + std::to_string(4 * hex_.size());
  }
  return digest_named_by(tag_);
}

bool is_bare_digest(std::string_view line) {
  line = trimmed(line);
  return line.size() >= md5_digits && leading_hex_digits(line) == line.size();
}

std::optional<DigestFileName> DigestFileName::split(std::string_view list_name) {
  for (const std::string_view ending : {".txt", "sum"}) {
    if (list_name.ends_with(ending)) list_name.remove_suffix(ending.size());
  }
  const size_t dot = list_name.rfind('.');
  if (dot == npos || dot == 0 || list_name[dot - 1] == '/') return std::nullopt;

  const std::string_view tag = list_name.substr(dot + 1);
  const bool is_digest =
      find_digest(digest_named_by(tag)) != nullptr || !ChecksumLine(tag, {}, {}).broken_digest().empty();
  if (!is_digest || tag.find('/') != npos) return std::nullopt;
  return DigestFileName{list_name.substr(0, dot), tag};
}

}  // namespace pqsign
