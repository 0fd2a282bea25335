// Whether a job's mode can be had with its keys, and how it frames each item.
#pragma once

#include "engine/core/message.h"
#include "engine/jobs/request.h"

namespace pqsign {

// A key that is not post-quantum may sign a bundle or a seal, beside one that is, and nothing else.
enum class ClassicalKeys { Refused, Accepted };

// Throws Error if the mode cannot be had with a key of one of these algorithms.
void check_mode(const Mode& mode, Algorithms algorithms, ClassicalKeys classical = ClassicalKeys::Refused);

// For an item that may bring its own context. Throws Error if it may not. The result points into the arguments.
Framing framing_of(const Mode& mode, std::optional<ByteView> own_context = std::nullopt);

}  // namespace pqsign
