// What, besides an item's bytes, goes into its signature.
#pragma once

#include <map>

#include "engine/core/base/error.h"
#include "engine/core/scheme/message.h"

namespace pqsign {

struct Mode {
  std::optional<std::string> context;
  bool context_from_records = false;
  const DigestAlgorithm* prehash = nullptr;
  bool external_mu = false;
  bool any_message = false;  // a bare signature may be given to what some envelope signs

  std::string format = "raw";
  std::map<std::string, std::vector<std::string>, std::less<>> format_options;  // by their names, such as "--cert"

  bool frames() const { return context || context_from_records || prehash != nullptr || external_mu; }

  // The values that were given for an option of the format.
  std::span<const std::string> values_of(std::string_view option) const;
};

// A key that is not post-quantum may sign a bundle or a seal, beside one that is, and nothing else.
enum class ClassicalKeys { Refused, Accepted };

// Throws Error if the mode cannot be had with a key of one of these algorithms.
void check_mode(const Mode& mode, Algorithms algorithms, ClassicalKeys classical = ClassicalKeys::Refused);

// Why a format with that rule has no use for such a key, if it has none.
std::optional<Error> refusal_of_key(const Algorithm& algorithm, ClassicalKeys classical);

// For an item that may bring its own context. Throws Error if it may not. The result points into the arguments.
Framing framing_of(const Mode& mode, std::optional<ByteView> own_context = std::nullopt);

// Throws RequestError unless the text is KEY=VALUE in UTF-8.
std::pair<std::string, std::string> split_pair(const std::string& text);

// The same for each, and if a key comes twice.
std::map<std::string, std::string> distinct_pairs(std::span<const std::string> texts);

}  // namespace pqsign
