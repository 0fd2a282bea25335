#include "engine/core/scheme/algorithm.h"

#include <algorithm>
#include <cctype>

namespace pqsign {

const Algorithm* find_algorithm(Algorithms algorithms, std::string_view name) {
  const auto same_letter = [](unsigned char given, char lower) { return std::tolower(given) == lower; };
  for (const Algorithm* algorithm : algorithms) {
    if (std::ranges::equal(name, algorithm->name, same_letter)) return algorithm;
  }
  return nullptr;
}

const Algorithm* find_algorithm_by_oid(Algorithms algorithms, std::string_view oid) {
  if (oid.empty()) return nullptr;
  for (const Algorithm* algorithm : algorithms) {
    if (algorithm->oid == oid || std::ranges::count(algorithm->other_oids, oid) > 0) return algorithm;
  }
  return nullptr;
}

}  // namespace pqsign
