// Bytes to text and back.
#pragma once

#include <string>
#include <string_view>

#include "engine/core/secret.h"
#include "formats/text/text_buffer.h"

namespace pqsign {

inline constexpr size_t npos = std::string_view::npos;

std::string to_hex(ByteView bytes);

// Either letter case. False unless `text` fills `out` exactly.
bool from_hex(std::string_view text, ByteSpan out);

void append_base64(TextBuffer& out, ByteView bytes);

// The same without libcrypto's table, so that no address depends on the bytes. It makes `out` hold secrets.
void append_secret_base64(TextBuffer& out, ByteView bytes);

// Only the one standard, padded spelling of each value is accepted. `out` is replaced.
bool from_base64(std::string_view text, Bytes& out);

// The same two in the URL-safe alphabet, without padding (RFC 7515, section 2).
void append_base64url(TextBuffer& out, ByteView bytes);
bool from_base64url(std::string_view text, Bytes& out);

// Base64 as files hold it: wrapped, indented, unpadded or in the URL-safe alphabet.
bool from_loose_base64(std::string_view text, SecretBytes& out);

bool is_utf8(std::string_view text);
bool is_blank(std::string_view text);
std::string_view trimmed(std::string_view text);

inline constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
bool has_utf16_mark(std::string_view text);

// Less the UTF-8 byte-order marks that it begins with.
std::string_view without_marks(std::string_view text);

// Drops a byte-order mark, and turns UTF-16 that has one into UTF-8. Anything else is left as it is.
void normalise_text(SecretBytes& text);

// Unlike normalise_text, this takes UTF-16 that is cut short, or has no byte-order mark. Only ASCII matters here.
SecretBytes ascii_of(ByteView file);

// With its quotes, and as escape_controls leaves it. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// The same JSON, with an escape for whatever JSON lets stand but could steer a terminal or reorder a line: DEL, the C1
// controls, U+2028, U+2029 and the bidirectional controls. A tab or CR between tokens becomes a space, and LF stays.
std::string escape_controls(std::string_view json);

// The text on one line, with whatever could steer a terminal or reorder the line written as an escape.
std::string printable(std::string_view text);

// "1 file", "2 files".
std::string counted(uint64_t count, std::string_view noun);

}  // namespace pqsign
