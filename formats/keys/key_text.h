// The text around the members of a file of keys: blanks, comments and wrappings. For key_reader.cpp.
#pragma once

#include <optional>
#include <string_view>

#include "engine/core/base/secret.h"

namespace pqsign::key_text {

inline constexpr size_t id_digits = 64;

// The size of the line break or the space with which the text begins, or 0. JSON and secret stores write a break as \n.
size_t line_break_at(std::string_view text);
size_t space_at(std::string_view text);
std::string_view after_spaces(std::string_view text);

bool begins_with_id(std::string_view text);

// As many digits as the shortest key has.
bool begins_with_long_base64(std::string_view text);

// Whether a member or a # comment begins here, in any form.
bool begins_entry(std::string_view text);

// Takes the rest of the line. A \n ends it only before another entry, since it may be part of a Windows path.
std::string_view take_comment(std::string_view& text);

// Whether a key has got into the comment: by being commented out, or as files were joined without a line break.
bool holds_key(std::string_view comment);

// The same for whatever might be a key or an id, in any wrapping or encoding.
bool might_hold_key(std::string_view comment);

// Takes a comment of any usual kind, if one begins after `before`, with the whole of each PEM block that begins in it.
std::optional<std::string_view> take_any_comment(std::string_view before, std::string_view& text, bool is_one_line);

bool is_all_base64(std::string_view text);

// Takes words of base64, up to their padding or to another entry. Returns what they wrap, decoded, if it may hold keys.
std::optional<SecretBytes> take_wrapped(std::string_view& text);

// What the text holds, if all of it is one JSON string.
std::optional<SecretBytes> unquoted(std::string_view text);

}  // namespace pqsign::key_text
