#include "formats/keys/revocation_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/error.h"
#include "formats/keys/pem_blocks.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// A secret store may write a line break as \n.
bool starts_with_escaped_break(std::string_view text) { return text.starts_with("\\n") || text.starts_with("\\r"); }

std::string_view first_line_of(std::string_view text) {
  size_t end = 0;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r' && !starts_with_escaped_break(text.substr(end)))
    ++end;
  return text.substr(0, end);
}

// Up to the end of the first END line, or else all of the text.
std::string_view first_block_of(std::string_view text) {
  const size_t end = text.find(pem_end);
  const size_t dashes = end == npos ? npos : text.find(pem_dashes, end + pem_end.size());
  return dashes == npos ? text : text.substr(0, dashes + pem_dashes.size());
}

std::optional<std::string> as_key_id(std::string_view line) {
  std::array<uint8_t, 32> digest{};
  return from_hex(trimmed(line.substr(0, line.find('#'))), digest) ? std::optional(to_hex(digest)) : std::nullopt;
}

// Less white space, line breaks and byte-order marks.
std::string_view from_next_entry(std::string_view text) {
  for (size_t before = npos; std::exchange(before, text.size()) != text.size();) {
    text = without_marks(trimmed(text));
    if (starts_with_escaped_break(text)) text.remove_prefix(2);
  }
  return text;
}

class RevocationReader {
 public:
  explicit RevocationReader(Algorithms algorithms) : algorithms_(algorithms) {}

  RevocationList read(std::string_view text) {
    for (std::string_view rest = from_next_entry(text); !rest.empty();) {
      const std::string_view entry = rest.starts_with(pem_begin) ? first_block_of(rest) : first_line_of(rest);
      try {
        add(entry);
      } catch (const Error& error) {
        const auto line = 1 + std::count(text.data(), entry.data(), '\n');
        throw KeyError(fmt::format("line {}: {}", line, error.what()),
                       "a key id has 64 hex digits and a line of its own, and a comment begins with #");
      }
      rest = from_next_entry(rest.substr(entry.size()));
    }
    return std::move(list_);
  }

 private:
  void add(std::string_view entry) {
    if (entry.starts_with('#')) return;
    if (auto id = as_key_id(entry)) return list_.key_ids.push_back(std::move(*id));
    const bool is_block = entry.starts_with(pem_begin);
    if (!is_block && entry.find(pem_begin) != npos) throw KeyError("other text stands before a PEM block");
    try {
      std::ranges::move(read_key_objects(algorithms_, {entry.begin(), entry.end()}), std::back_inserter(list_.objects));
    } catch (const Error&) {
      if (is_block) throw;
      throw KeyError("it is not a key, a certificate or a key id");
    }
  }

  Algorithms algorithms_;
  RevocationList list_;
};

bool has_key_id_or_block(std::string_view text) {
  if (text.find(pem_begin) != npos) return true;
  while (!(text = from_next_entry(text)).empty()) {
    const std::string_view line = first_line_of(text);
    if (as_key_id(line)) return true;
    text.remove_prefix(line.size());
  }
  return false;
}

}  // namespace

RevocationList parse_revocation_list(Algorithms algorithms, SecretBytes file) {
  file = decode_text(std::move(file));
  if (!has_key_id_or_block(as_text(file))) {
    try {
      return {read_key_objects(algorithms, file)};  // DER, or another form that is not read line by line
    } catch (const Error&) {
      if (!is_utf8(as_text(file))) throw;
    }
  }
  return RevocationReader(algorithms).read(as_text(file));
}

}  // namespace pqsign
