#include "formats/text/text.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <simdjson.h>

#include <algorithm>
#include <optional>

#include "engine/core/base/error.h"

namespace pqsign {
namespace {

constexpr std::string_view white_space = " \t\r\n";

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

}  // namespace pqsign
