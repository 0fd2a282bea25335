#include "formats/text/text.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <simdjson.h>

#include <algorithm>
#include <locale>
#include <nlohmann/json.hpp>
#include <optional>

#include "engine/core/error.h"

namespace pqsign {
namespace {

constexpr std::string_view white_space = " \t\r\n";

struct Character {
  char32_t code;
  size_t size;  // in UTF-8
};

// Empty unless the text begins with well-formed UTF-8.
std::optional<Character> first_character(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return Character{first, 1};
  const std::string_view bytes = text.substr(0, std::countl_one(first));
  if (!is_utf8(bytes)) return std::nullopt;
  char32_t code = first & (0x7f >> bytes.size());
  for (const char next : bytes.substr(1)) code = code << 6 | (next & 0x3f);
  return Character{code, bytes.size()};
}

bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool steers(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||  // C0, DEL and C1
         (code >= 0x2028 && code <= 0x202e) ||             // line separators, and bidirectional overrides
         (code >= 0x2066 && code <= 0x2069);               // bidirectional isolates
}

// Not by iconv, which leaves a copy of the text, perhaps a key, in a buffer of its own.
SecretBytes from_utf16(ByteView marked) {
  const size_t high = marked[0] == 0xfe ? 0 : 1;  // where a unit has its high byte
  SecretVector<char16_t> units(marked.size() / 2 - 1);
  for (size_t i = 0; i < units.size(); ++i) {
    const ByteView unit = element(marked, i + 1, 2);
    units[i] = static_cast<char16_t>(unit[high] << 8 | unit[1 - high]);
  }

  SecretVector<char8_t> converted(3 * units.size());
  const char16_t* const end = units.data() + units.size();
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::mbstate_t state{};
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), end, read, converted.data(), converted.data() + converted.size(), written);
  if (read != end || marked.size() % 2 != 0) {
    throw InputError("it begins as UTF-16 does, but is not valid UTF-16", "save the file as UTF-8");
  }
  return {converted.data(), written};
}

}  // namespace

std::string to_hex(ByteView bytes) {
  std::string text;
  text.reserve(2 * bytes.size());
  for (const uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text;
}

bool from_hex(std::string_view text, ByteSpan out) {
  if (text.size() != 2 * out.size()) return false;
  for (size_t i = 0; i < out.size(); ++i) {
    const int high = OPENSSL_hexchar2int(text[2 * i]);
    const int low = OPENSSL_hexchar2int(text[2 * i + 1]);
    if (high < 0 || low < 0) return false;
    out[i] = static_cast<uint8_t>(high << 4 | low);
  }
  return true;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

bool is_blank(std::string_view text) { return text.find_first_not_of(white_space) == std::string_view::npos; }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

bool has_utf16_mark(std::string_view text) { return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"); }

std::string_view without_marks(std::string_view text) {
  while (text.starts_with(utf8_mark)) text.remove_prefix(utf8_mark.size());
  return text;
}

SecretBytes ascii_of(ByteView file) {
  const std::string_view text = as_text(file);
  SecretBytes ascii;
  append(ascii, as_bytes(has_utf16_mark(text) ? text.substr(2) : without_marks(text)));
  std::erase(ascii, 0);
  return ascii;
}

void normalise_text(SecretBytes& text) {
  if (as_text(text).starts_with(utf8_mark)) text.erase(text.begin(), text.begin() + utf8_mark.size());
  if (has_utf16_mark(as_text(text))) text = from_utf16(text);
}

std::string json_string(std::string_view text) {
  if (is_printable_ascii(text) && text.find_first_of("\"\\") == npos) return fmt::format("\"{}\"", text);
  return escape_controls(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string escape_controls(std::string_view json) {
  if (is_printable_ascii(json)) return std::string(json);
  std::string escaped;
  escaped.reserve(json.size());
  while (!json.empty()) {
    const auto [code, size] = first_character(json).value_or(Character{0xfffd, 1});
    if (!steers(code) || code == '\n') {
      escaped += json.substr(0, size);
    } else if (code == '\t' || code == '\r') {
      escaped += ' ';
    } else {
      escaped += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    }
    json.remove_prefix(size);
  }
  return escaped;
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

}  // namespace pqsign
