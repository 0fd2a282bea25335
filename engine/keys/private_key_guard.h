// For an input whose text would be repeated in an output or in messages. The refusals throw Error.
#pragma once

#include <string>

#include "engine/core/base/bytes.h"

namespace pqsign {

void refuse_private_key(ByteView text, const std::string& name);

// For a word of a request, which may be KEY=VALUE. The error does not repeat it.
bool is_private_key_as_word(std::string_view word);
void refuse_private_key_as_word(std::string_view word);

}  // namespace pqsign
