// SLH-DSA with trees that are far too small to be secure. Its code is the same, and it signs far sooner.
#pragma once

#include "engine/schemes/slhdsa/row.h"

namespace pqsign::test {

// With the hash functions of `standard`. The lowest of its layers has too many trees for a memo.
inline Algorithm with_small_trees(const Algorithm& standard) {
  const auto p = slhdsa::Parameters::of(standard.set);
  return slhdsa::row(standard.name, standard.oid, {.family = p.family, .n = p.n, .d = 6, .h_prime = 2, .a = 5, .k = 3});
}

}  // namespace pqsign::test
