// Where a file's bytes become text. Whoever opens a file calls one of these, and every parser takes plain UTF-8.
#pragma once

#include "engine/core/base/secret.h"

namespace pqsign {

inline constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

// UTF-16 that begins with its byte-order mark becomes UTF-8. The marks at the start go, and so do those that begin a
// later line, where files were joined. Any other bytes stay. Throws InputError for UTF-16 that is not valid.
SecretBytes decode_text(SecretBytes file);

// The same for a file that may be binary, and may then begin like a mark by chance. It is left alone unless it is text.
SecretBytes decode_if_text(SecretBytes file);

// For a reader that cannot hold a whole file: only UTF-16 must be decoded whole, and UTF-8 a line at a time.
bool has_utf16_mark(std::string_view start);
std::string_view without_marks(std::string_view line);

}  // namespace pqsign
