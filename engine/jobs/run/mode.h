// Whether a job's mode can be had with its keys, and how it frames each item.
#pragma once

#include "engine/core/scheme/message.h"
#include "engine/jobs/request.h"
#include "engine/keys/signer.h"

namespace pqsign {

// A key that is not post-quantum may sign a bundle or a seal, beside one that is, and nothing else.
enum class ClassicalKeys { Refused, Accepted };

// For raw signatures. Throws Error if the mode cannot be had with a key of one of these algorithms.
void check_mode(const Mode& mode, Algorithms algorithms, ClassicalKeys classical = ClassicalKeys::Refused);

// The same for the other formats, which fix what is signed: neither a job nor an item can add to it.
void check_standard_mode(const Mode& mode, Algorithms algorithms);
void refuse_own_context(std::optional<ByteView> own_context);

// For a job with a signature list, which holds only raw signatures. Throws RequestError.
void refuse_list_in_format(const Format& format);

// Throws Error if the mode cannot be had where these keys are held.
void check_signers(const Mode& mode, const SigningKeys& keys);

// For an item that may bring its own context. Throws Error if it may not. The result points into the arguments.
Framing framing_of(const Mode& mode, std::optional<ByteView> own_context = std::nullopt);

}  // namespace pqsign
