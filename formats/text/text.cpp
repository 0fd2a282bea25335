#include "formats/text/text.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <limits>
#include <locale>
#include <nlohmann/json.hpp>
#include <optional>

#include "engine/core/compiler.h"
#include "engine/core/error.h"
#include "engine/core/integers.h"

namespace pqsign {
namespace {

constexpr std::string_view white_space = " \t\r\n";

// libcrypto takes padding for zeros wherever it stands, and ignores the spare bits of the last group.
template <class Container>
bool decode_base64(std::string_view text, Container& out) {
  if (text.size() % 4 != 0 || text.size() > size_t{std::numeric_limits<int>::max()}) return false;
  out.resize(text.size() / 4 * 3);
  if (text.empty()) return true;
  const size_t padding = text.size() - std::min(text.find('='), text.size());
  const int decoded = EVP_DecodeBlock(out.data(), as_bytes(text).data(), static_cast<int>(text.size()));
  if (padding > 2 || decoded != std::ssize(out)) return false;
  std::array<uint8_t, 5> last{};
  EVP_EncodeBlock(last.data(), &out[out.size() - 3], static_cast<int>(3 - padding));
  out.resize(out.size() - padding);
  return text.ends_with(as_text(ByteView(last).first(4)));
}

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

void append_base64(TextBuffer& out, ByteView bytes) {
  const ByteSpan room = out.extend(4 * divide_up<size_t>(bytes.size(), 3) + 1);
  EVP_EncodeBlock(room.data(), bytes.data(), static_cast<int>(bytes.size()));
  out.truncate(out.size() - 1);  // its terminator
}

void append_secret_base64(TextBuffer& out, ByteView bytes) {
  out.hold_secrets();
  const ByteSpan room = out.extend(4 * divide_up<size_t>(bytes.size(), 3));
  std::ranges::fill(room, '=');
  for (size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const int32_t pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < bytes.size() ? bytes[bit / 8 + 1] : 0);
    const int32_t digit = pair >> (10 - bit % 8) & 63;
    const auto from = [&](int32_t first, int32_t step) { return less_mask(first - 1, digit) & step; };
    room[bit / 6] = static_cast<uint8_t>('A' + digit + from(26, 'a' - 'Z' - 1) + from(52, '0' - 'z' - 1) +
                                         from(62, '+' - '9' - 1) + from(63, '/' - '+' - 1));
  }
}

bool from_base64(std::string_view text, Bytes& out) { return decode_base64(text, out); }

bool from_loose_base64(std::string_view text, SecretBytes& out) {
  if (decode_base64(text, out)) return true;
  SecretBytes standard;
  standard.reserve(text.size() + 3);
  for (const char c : text) {
    if (c > ' ' || white_space.find(c) == npos) standard.push_back(c == '-' ? '+' : c == '_' ? '/' : c);
  }
  standard.resize(divide_up<size_t>(standard.size(), 4) * 4, '=');
  return decode_base64(as_text(standard), out);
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

void normalise_text(SecretBytes& text) {
  if (as_text(text).starts_with(utf8_mark)) text.erase(text.begin(), text.begin() + utf8_mark.size());
  if (has_utf16_mark(as_text(text))) text = from_utf16(text);
}

std::string json_string(std::string_view text) {
  return escape_controls(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string escape_controls(std::string_view json) {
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
