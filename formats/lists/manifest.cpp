#include "formats/lists/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <map>

#include "engine/core/error.h"
#include "formats/lists/record.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";

// The parts of a line of a checksum list.
struct SumLine {
  std::string_view tag;  // empty in GNU's form
  std::string_view hex;
  std::string_view name;
  bool escaped;
};

// "HEX  NAME" or "HEX *NAME" (GNU), "HEX NAME" (BSD's -r), "TAG (NAME) = HEX" (BSD), or "TAG(NAME)= HEX" (OpenSSL).
std::optional<SumLine> split_sum(std::string_view line) {
  constexpr size_t shortest_digest = 32;  // MD5's
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const bool escaped = line.starts_with('\\');
  if (escaped) line.remove_prefix(1);
  if (const size_t end = line.find_first_not_of(hex_digits); end != npos && end >= shortest_digest) {
    if (line[end] != ' ' && line[end] != '\t') return std::nullopt;
    std::string_view name = line.substr(end + 1);
    if (name.starts_with(' ') || name.starts_with('*')) name.remove_prefix(1);
    return SumLine{{}, line.substr(0, end), name, escaped};
  }
  const size_t open = line.find('(');
  const size_t close = line.rfind(')');
  if (open == 0 || close == npos || open > close) return std::nullopt;
  const std::string_view rest = trimmed(line.substr(close + 1));
  if (!rest.starts_with('=')) return std::nullopt;
  const std::string_view hex = trimmed(rest.substr(1));
  if (hex.size() < shortest_digest || hex.find_first_not_of(hex_digits) != npos) return std::nullopt;
  return SumLine{trimmed(line.substr(0, open)), hex, line.substr(open + 1, close - open - 1), escaped};
}

// The name of the line's digest, as find_digest spells it if it is there. Without a tag, the length decides.
std::string digest_name(const SumLine& sum) {
  if (sum.tag.empty()) {
    return sum.hex.size() == 32 ? "md5" : sum.hex.size() == 40 ? "sha1" : fmt::format("sha{}", 4 * sum.hex.size());
  }
  std::string name;
  for (const unsigned char c : sum.tag.substr(0, 40))
    name += std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  if (name.starts_with("sha2_")) name.erase(3, 2);
  if (name.starts_with("sha_")) name.erase(3, 1);
  static const std::map<std::string, std::string> aliases = {
      {"blake2b_512", "blake2b"}, {"blake2b512", "blake2b"}, {"sha512t256", "sha512_256"}};
  const auto alias = aliases.find(name);
  return alias == aliases.end() ? name : alias->second;
}

std::string unescaped(std::string_view name) {
  std::string plain;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] != '\\') {
      plain += name[i];
    } else if (const size_t which = ++i < name.size() ? std::string_view("\\nr").find(name[i]) : npos; which != npos) {
      plain += "\\\n\r"[which];
    } else {
      throw InputError("the name has an unknown escape");
    }
  }
  return plain;
}

void read_sum(std::string_view line, ListedFile& file) {
  const std::optional<SumLine> sum = split_sum(line);
  if (!sum) throw InputError("this is not a checksum line", Remedy::ReadManifestAsPaths);
  file.path = sum->escaped ? unescaped(sum->name) : std::string(sum->name);
  Digest digest{find_digest(digest_name(*sum))};
  if (digest.algorithm == nullptr || !from_hex(sum->hex, ByteSpan(digest.bytes).first(digest.algorithm->size))) {
    throw InputError(fmt::format("pqsign has no digest {} of {} hex digits",
                                 sum->tag.empty() ? "at all" : sum->tag.substr(0, 40), sum->hex.size()));
  }
  file.detail().digests = {digest};
  file.detail().untagged = sum->tag.empty();
}

void refuse_broken_digests(std::string_view line, uint64_t number) {
  const std::optional<SumLine> sum = split_sum(line);
  const std::string name = sum ? digest_name(*sum) : "";
  if (name != "md5" && name != "sha1") return;
  throw InputError(fmt::format("line {} has {} checksum, and collisions can be made for those", number,
                               name == "md5" ? "an MD5" : "a SHA-1"),
                   "make the list with sha512sum or sha256sum");
}

void read_json(RecordParser& parser, std::string_view line, ListedFile& file) {
  const Record& record = parser.parse(line);
  if (!record.id.empty()) file.detail().id = record.id;
  if (!record.path) throw InputError("the record has no 'path'");
  file.path = *record.path;
  if (record.key_id) file.detail().key_id = *record.key_id;
  if (record.context) file.detail().context.emplace(record.context->begin(), record.context->end());
}

// Calls `action(line, number)` for each line that is not blank or a comment, until it returns false.
template <class Action>
void for_each_line(std::string_view text, char separator, Action action) {
  for (uint64_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (separator != '\0') {
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (is_blank(line) || line == "#" || line.starts_with("# ")) continue;
    }
    if (!line.empty() && !action(line, number)) return;
  }
}

// The first entry that looks like more than a path decides, so that one damaged line does not change the rest.
ManifestFormat detect(std::string_view text, char separator) {
  if (const std::string_view bare = trimmed(text);
      bare.starts_with('[') && bare.ends_with(']') && trimmed(bare.substr(1)).find_first_of("{\"") == 0) {
    throw InputError("it is a JSON array, not JSON Lines", "jq -c '.[]' puts each element on a line of its own");
  }
  ManifestFormat format = ManifestFormat::Paths;
  for_each_line(text, separator, [&](std::string_view line, uint64_t /*number*/) {
    const std::string_view bare = trimmed(line);
    if (bare.starts_with('{') && trimmed(bare.substr(1)).starts_with('"')) format = ManifestFormat::Jsonl;
    if (split_sum(line)) format = ManifestFormat::Sums;
    return format == ManifestFormat::Paths;
  });
  return format;
}

char separator_of(std::string_view text, ManifestFormat format) {
  if (format == ManifestFormat::Nul) return '\0';
  if (text.find('\0') == npos) return text.find('\n') == npos && text.find('\r') != npos ? '\r' : '\n';
  if (text.size() >= 4 && ((text[0] == 0 && text[2] == 0) || (text[1] == 0 && text[3] == 0)) &&
      (text.find({"\n\0", 2}) != npos || text.find({"\0\n", 2}) != npos)) {
    throw InputError("it looks like UTF-16 without a byte-order mark", Remedy::ReadManifestAsNul);
  }
  return format == ManifestFormat::Detect || format == ManifestFormat::Sums ? '\0' : '\n';
}

}  // namespace

std::vector<ListedFile> parse_manifest(SecretBytes text, ManifestFormat format) {
  normalise_text(text);
  text.resize(text.size() + line_padding);
  const std::string_view list = as_text(text).substr(0, text.size() - line_padding);
  const char separator = separator_of(list, format);
  if (format == ManifestFormat::Detect) format = detect(list, separator);

  std::vector<ListedFile> files;
  RecordParser parser(RecordParser::Use::Entry);
  for_each_line(list, separator, [&](std::string_view line, uint64_t number) {
    if (format == ManifestFormat::Sums && line.starts_with('#')) return true;  // as sha256sum reads it
    if (format == ManifestFormat::Sums) refuse_broken_digests(line, number);
    ListedFile& file = files.emplace_back(ListedFile{.line = number});
    try {
      if (line.size() > longest_line) throw InputError("the line is longer than the limit of 64 MiB");
      if (format == ManifestFormat::Sums) {
        read_sum(line, file);
      } else if (format == ManifestFormat::Jsonl) {
        read_json(parser, line, file);
      } else {
        file.path = line;
      }
      if (file.path.empty()) throw InputError("the path is empty");
      if (file.path.size() >= PATH_MAX) throw InputError("the path is longer than the system allows");
      if (file.path.find('\0') != npos) throw InputError("the path holds a NUL byte");
    } catch (const Error& error) {
      file.path.clear();
      file.detail().problem = error.what();
      file.detail().hint = error.hint();
      if (format == ManifestFormat::Jsonl && line.size() <= longest_line) file.detail().id = parser.id();
    }
    return true;
  });
  return files;
}

}  // namespace pqsign
