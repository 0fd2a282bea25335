#include "formats/text/text.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <optional>

#include "engine/core/base/error.h"

namespace pqsign {
namespace {

bool is_white_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

}  // namespace

void write_hex(ByteView bytes, ByteSpan out) {
  const auto digit = [](uint8_t value) { return static_cast<uint8_t>(value + (value < 10 ? '0' : 'a' - 10)); };
  for (size_t i = 0; i < bytes.size(); ++i) {
    const uint8_t byte = bytes[i];
    out[2 * i] = digit(byte >> 4);
    out[2 * i + 1] = digit(byte & 15);
  }
}

std::string to_hex(ByteView bytes) {
  std::string text(2 * bytes.size(), '0');
  write_hex(bytes, {reinterpret_cast<uint8_t*>(text.data()), text.size()});
  return text;
}

// Without an early exit, the loop is vectorised.
bool from_hex(std::string_view text, ByteSpan out) {
  if (text.size() != 2 * out.size()) return false;
  constexpr uint8_t no_digit = 16;
  const auto value_of = [](uint8_t c) -> uint8_t {
    const auto digit = static_cast<uint8_t>(c - '0');
    const auto letter = static_cast<uint8_t>((c | ('a' - 'A')) - 'a');
    const uint8_t as_letter = letter < 6 ? letter + 10 : no_digit;
    return digit < 10 ? digit : as_letter;
  };

  uint8_t all = 0;
  for (size_t i = 0; i < out.size(); ++i) {
    const uint8_t high = value_of(text[2 * i]);
    const uint8_t low = value_of(text[2 * i + 1]);
    all |= high | low;
    out[i] = static_cast<uint8_t>(high << 4 | low);
  }
  return (all & no_digit) == 0;
}

// The library reads on after an error. Random bytes, such as a signature's, nearly always show one at once.
bool is_utf8(std::string_view text) {
  const auto is_never_used = [](uint8_t byte) { return byte >= 0xf5; };
  return std::ranges::none_of(text.substr(0, text.size() > 512 ? 128 : 0), is_never_used) &&
         simdjson::validate_utf8(text);
}

bool is_blank(std::string_view text) { return std::ranges::all_of(text, is_white_space); }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_white_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_white_space(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<Character> first_character(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return Character{first, 1};
  const std::string_view bytes = text.substr(0, std::countl_one(first));
  if (!is_utf8(bytes)) return std::nullopt;
  char32_t code = first & (0x7f >> bytes.size());
  for (const char next : bytes.substr(1)) code = code << 6 | (next & 0x3f);
  return Character{code, bytes.size()};
}

bool steers(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||  // C0, DEL and C1
         (code >= 0x2028 && code <= 0x202e) ||             // line separators, and bidirectional overrides
         (code >= 0x2066 && code <= 0x2069);               // bidirectional isolates
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::optional<Character> character = first_character(text);
    const bool safe = character && !steers(character->code);
    if (safe) {
      shown += text.substr(0, character->size);
    } else if (text[0] == '\n' || text[0] == '\r' || text[0] == '\t') {
      shown += text[0] == '\n' ? "\\n" : text[0] == '\r' ? "\\r" : "\\t";
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    }
    text.remove_prefix(safe ? character->size : 1);
  }
  return shown;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

bool same_but_for_case(std::string_view first, std::string_view second) {
  return std::ranges::equal(first, second, {}, in_lower_case, in_lower_case);
}

}  // namespace pqsign
