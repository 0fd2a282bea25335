// Bytes to text and back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/base/secret.h"
#include "formats/text/text_buffer.h"

namespace pqsign {

inline constexpr size_t npos = std::string_view::npos;

std::string to_hex(ByteView bytes);
void write_hex(ByteView bytes, ByteSpan out);  // which is twice as long

// Either letter case. False unless `text` fills `out` exactly.
bool from_hex(std::string_view text, ByteSpan out);

void append_base64(TextBuffer& out, ByteView bytes);

// The same without libcrypto's table, so that no address depends on the bytes. It makes `out` hold secrets.
void append_secret_base64(TextBuffer& out, ByteView bytes);

// Only the one standard, padded spelling of each value is accepted. `out` is replaced.
bool from_base64(std::string_view text, Bytes& out);
bool from_base64(std::string_view text, SecretBytes& out);

// The same two in the URL-safe alphabet, without padding (RFC 7515, section 2).
void append_base64url(TextBuffer& out, ByteView bytes);
bool from_base64url(std::string_view text, Bytes& out);

// Base64 as files hold it: wrapped, indented, unpadded or in the URL-safe alphabet.
bool from_loose_base64(std::string_view text, SecretBytes& out);

bool is_utf8(std::string_view text);
bool is_blank(std::string_view text);
std::string_view trimmed(std::string_view text);

struct Character {
  char32_t code;
  size_t size;  // in UTF-8
};

// Empty unless the text begins with well-formed UTF-8.
std::optional<Character> first_character(std::string_view text);

// Whether the character could steer a terminal, or reorder or break a line.
bool steers(char32_t code);

// The text on one line, with whatever could steer a terminal or reorder the line written as an escape.
std::string printable(std::string_view text);

// "1 file", "2 files".
std::string counted(uint64_t count, std::string_view noun);

constexpr char in_lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool same_but_for_case(std::string_view first, std::string_view second);  // of ASCII letters

}  // namespace pqsign
