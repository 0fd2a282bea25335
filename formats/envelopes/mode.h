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
  bool clear = false;  // the signatures go around a text, which stays readable
  std::map<std::string, std::vector<std::string>, std::less<>> format_options;  // by their names, such as "--cert"

  bool frames() const { return context || context_from_records || prehash != nullptr || external_mu; }

  // The values that were given for an option of the format.
  std::span<const std::string> values_of(std::string_view option) const;
};

// A key that is not post-quantum may sign a bundle or a seal, beside one that is, and nothing else.
enum class ClassicalKeys { Refused, Accepted };

// Which keys a format has a use for.
struct KeysTaken {
  // NOLINTNEXTLINE(google-explicit-constructor): most formats say no more than that
  KeysTaken(ClassicalKeys classical_keys, std::optional<std::string_view> family = "")
      : classical(classical_keys), bound_to(family) {}

  ClassicalKeys classical;
  std::optional<std::string_view> bound_to;  // what Algorithm::bound_to must be, unless any will do
};

// Throws Error if the mode cannot be had with a key of one of these algorithms.
void check_mode(const Mode& mode, Algorithms algorithms, KeysTaken taken = ClassicalKeys::Refused);

// Why a format with that rule has no use for such a key, if it has none.
std::optional<Error> refusal_of_key(const Algorithm& algorithm, KeysTaken taken);

// For an item that may bring its own context. Throws Error if it may not. The result points into the arguments.
Framing framing_of(const Mode& mode, std::optional<ByteView> own_context = std::nullopt);

// Throws RequestError unless the text is KEY=VALUE in UTF-8.
std::pair<std::string, std::string> split_pair(const std::string& text);

// The same for each, and if a key comes twice.
std::map<std::string, std::string> distinct_pairs(std::span<const std::string> texts);

}  // namespace pqsign
