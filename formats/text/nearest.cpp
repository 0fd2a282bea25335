#include "formats/text/nearest.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace pqsign {
namespace {

// Levenshtein's: the letters that must be inserted, deleted or replaced.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= to.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> known) {
  constexpr size_t shortest_start = 4;
  std::optional<std::string> nearest;
  size_t fewest = std::min<size_t>(word.size() / 2, 3);
  for (const std::string& each : known) {
    const size_t slips = edit_distance(word, each);
    if (slips >= fewest) continue;
    fewest = slips;
    nearest = each;
  }
  for (const std::string& each : known) {
    if (!nearest && word.size() >= shortest_start && each.starts_with(word)) nearest = each;
  }
  return nearest;
}

}  // namespace pqsign
