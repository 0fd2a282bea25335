// For an input whose text would be repeated in an output or in messages. The refusals throw Error.
#pragma once

#include <string>

#include "engine/core/base/bytes.h"

namespace pqsign {

void refuse_private_key(ByteView text, const std::string& name);

// For lines or payloads that a job repeats. A key that is given as its input by mistake shows in the first of them.
constexpr size_t lines_searched_for_a_key = 256;
void refuse_private_key_in(std::span<const std::string_view> first_lines);

// For a word of a request, which may be KEY=VALUE. The error does not repeat it.
bool is_private_key_as_word(std::string_view word);
void refuse_private_key_as_word(std::string_view word);

}  // namespace pqsign
