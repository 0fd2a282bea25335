// What a misspelt word may have been meant as.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace pqsign {

// The known word that is fewest slips away, if it is within a few, or else one that `word` begins.
std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> known);

}  // namespace pqsign
