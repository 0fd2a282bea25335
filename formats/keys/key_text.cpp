#include "formats/keys/key_text.h"

#include <algorithm>
#include <array>
#include <bit>

#include "formats/keys/der_members.h"
#include "formats/keys/openssh.h"
#include "formats/keys/pem_blocks.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign::key_text {
namespace {

constexpr std::string_view escaped_break = "\\n";
constexpr size_t shortest_key_digits = 59;  // Ed25519's, in DER
constexpr size_t most_of_an_id = 48;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_hex(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
bool is_base64(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '+' || c == '/';
}
bool is_loose_base64(char c) { return is_base64(c) || c == '-' || c == '_'; }
bool is_real_break(char c) { return c == '\n' || c == '\r'; }

bool begins_with_run(std::string_view text, size_t size, bool (*belongs)(char)) {
  return text.size() >= size && std::ranges::all_of(text.substr(0, size), belongs);
}

bool has_run(std::string_view text, size_t size, bool (*belongs)(char)) {
  size_t run = 0;
  return std::ranges::any_of(text, [&](char c) { return (run = belongs(c) ? run + 1 : 0) == size; });
}

std::string_view after_blanks(std::string_view text) {
  while (const size_t size = std::max(space_at(text), line_break_at(text))) text.remove_prefix(size);
  return text;
}

bool begins_unwrapped_entry(std::string_view text) {
  return text.starts_with('#') || text.starts_with('{') || text.starts_with(pem_begin) || begins_with_id(text) ||
         begins_with_openssh_key(text) || begins_with_binary_member(as_bytes(text));
}

// The bytes from which the text was decoded, if its file was in UTF-16.
SecretBytes as_utf16(std::string_view text, std::endian order) {
  SecretBytes bytes;
  const auto add = [&](char32_t unit) {
    for (const int shift : {0, 8})
      bytes.push_back(static_cast<uint8_t>(unit >> (order == std::endian::big ? 8 - shift : shift)));
  };
  while (!text.empty()) {
    const Character next = first_character(text).value_or(Character{0, 1});
    if (next.code > 0xffff) add(0xd800 + ((next.code - 0x10000) >> 10));
    add(next.code > 0xffff ? 0xdc00 + (next.code & 0x3ff) : next.code);
    text.remove_prefix(next.size);
  }
  return bytes;
}

// ASCII or DER that was appended to a file in UTF-16 has been decoded with it, two bytes to a character.
bool holds_misread_key(std::string_view text) {
  const auto is_ascii_text = [](char c) { return (c >= ' ' && c <= '~') || is_real_break(c); };
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const SecretBytes bytes = as_utf16(text, order);
    if (has_run(as_text(bytes), most_of_an_id, is_ascii_text)) return true;
    for (ByteView rest = bytes; !rest.empty(); rest = rest.subspan(2)) {
      if (begins_with_binary_member(rest)) return true;
    }
  }
  return false;
}

// What ends the comment that begins here. Empty if none does.
std::string_view end_of_comment(std::string_view before, std::string_view text, bool is_one_line) {
  if (text.starts_with("/*")) return "*/";
  if (text.starts_with("<!--")) return "-->";
  if (!text.starts_with('#') && !text.starts_with(';') && !text.starts_with("//")) return {};

  const bool follows_word = before.ends_with(' ') && before.size() > 1 && !is_blank(before.substr(before.size() - 2));
  if (follows_word && text.size() > 1 && is_digit(text[1])) return {};  // "key #2"
  const bool in_string = before.ends_with('"') || before.ends_with(escaped_break);
  return in_string || is_one_line ? escaped_break : "\n";
}

// All of it, even if only its first line is commented out. A comment may also just mention a BEGIN line.
void skip_block(std::string_view& text) {
  text.remove_prefix(pem_begin.size());
  const size_t end = text.substr(0, text.find(pem_begin)).find(pem_end);
  if (end != npos) text.remove_prefix(end + pem_end.size());
}

std::string_view take_base64_word(std::string_view& text) {
  size_t size = 0;
  while (size < text.size() && is_loose_base64(text[size]) && !text.substr(size).starts_with(pem_begin)) ++size;
  while (size < text.size() && text[size] == '=') ++size;
  return std::exchange(text, text.substr(size)).substr(0, size);
}

// Takes what follows a backslash in JSON. Only a comment can have more than ASCII, so that becomes a space.
char take_escape(std::string_view& text) {
  std::array<uint8_t, 2> unit{};
  if (text.starts_with('u') && from_hex(text.substr(1, 4), unit)) {
    text.remove_prefix(5);
    return unit[0] == 0 && unit[1] < 0x80 ? static_cast<char>(unit[1]) : ' ';
  }
  const size_t which = text.empty() ? npos : std::string_view("nrt\"\\/").find(text[0]);
  if (which == npos) return '\\';
  text.remove_prefix(1);
  return "\n\r\t\"\\/"[which];
}

}  // namespace

size_t line_break_at(std::string_view text) {
  if (text.starts_with("\\n") || text.starts_with("\\r")) return 2;
  return !text.empty() && is_real_break(text[0]) ? 1 : 0;
}

// The last two do not break a line. Web pages have the one, and files joined within a line the other.
size_t space_at(std::string_view text) {
  for (const std::string_view space : {" ", "\t", "\u00a0", "\ufeff"}) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

std::string_view after_spaces(std::string_view text) {
  while (const size_t size = space_at(text)) text.remove_prefix(size);
  return text;
}

bool begins_with_id(std::string_view text) { return begins_with_run(text, id_digits, is_hex); }

bool begins_with_long_base64(std::string_view text) { return begins_with_run(text, shortest_key_digits, is_base64); }

bool begins_entry(std::string_view text) { return begins_unwrapped_entry(text) || begins_with_long_base64(text); }

std::string_view take_comment(std::string_view& text) {
  const std::string_view start = text;
  while (!text.empty() && !is_real_break(text[0])) {
    if (line_break_at(text) > 0) {
      const std::string_view next = after_spaces(text.substr(2));
      if (next.empty() || begins_entry(next)) break;
    }
    text.remove_prefix(1);
  }
  return start.substr(0, start.size() - text.size());
}

bool holds_key(std::string_view comment) {
  if (comment.find(pem_begin) != npos || comment.find("\"kty\"") != npos) return true;
  for (; !comment.empty(); comment.remove_prefix(1)) {
    if (begins_with_openssh_key(comment)) return true;
  }
  return false;
}

bool might_hold_key(std::string_view comment) {
  const auto is_binary = [](char c) { return static_cast<uint8_t>(c) < ' ' && c != '\t'; };
  return holds_key(comment) || comment.find(R"(\"kty\")") != npos || has_run(comment, shortest_key_digits, is_base64) ||
         std::ranges::any_of(comment, is_binary) || holds_misread_key(comment);
}

std::optional<std::string_view> take_any_comment(std::string_view before, std::string_view& text, bool is_one_line) {
  const std::string_view end = end_of_comment(before, text, is_one_line);
  if (end.empty()) return std::nullopt;

  const std::string_view start = text;
  const bool ends_with_line = line_break_at(end) > 0;
  text.remove_prefix(1);
  while (!text.empty() && !text.starts_with(end) && !(ends_with_line && is_real_break(text[0]))) {
    if (text.starts_with(pem_begin)) {
      skip_block(text);
    } else {
      text.remove_prefix(1);
    }
  }
  if (!ends_with_line && !text.empty()) text.remove_prefix(end.size());
  return start.substr(0, start.size() - text.size());
}

bool is_all_base64(std::string_view text) {
  while (!(text = after_blanks(text)).empty()) {
    if (take_base64_word(text).empty()) return false;
  }
  return true;
}

std::optional<SecretBytes> take_wrapped(std::string_view& text) {
  SecretBytes digits;
  for (std::string_view next = text; !begins_unwrapped_entry(next); next = after_blanks(next)) {
    const std::string_view word = take_base64_word(next);
    if (word.empty()) break;
    append(digits, as_bytes(word));
    text = next;
    if (word.ends_with('=')) break;
  }

  // An id is made of digits of base64 too, and must not be decoded as such.
  SecretBytes inner;
  if (digits.empty() || has_run(as_text(digits), most_of_an_id, is_hex)) return std::nullopt;
  if (!from_loose_base64(as_text(digits), inner)) return std::nullopt;
  inner = decode_if_text(std::move(inner));
  const std::string_view held = as_text(inner);
  if (!is_utf8(held) && !begins_entry(after_blanks(held)) && held.find(pem_begin) == npos) return std::nullopt;
  return inner;
}

std::optional<SecretBytes> unquoted(std::string_view text) {
  text = trimmed(text);
  if (text.size() < 2 || !text.starts_with('"') || !text.ends_with('"')) return std::nullopt;
  text = text.substr(1, text.size() - 2);

  SecretBytes plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const char next = std::exchange(text, text.substr(1))[0];
    if (next == '"') return std::nullopt;
    plain.push_back(next == '\\' ? take_escape(text) : next);
  }
  return plain;
}

}  // namespace pqsign::key_text
