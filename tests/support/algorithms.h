// Rows and keys, as tests want them.
#pragma once

#include "engine/device/key_derivation.h"
#include "engine/schemes/table.h"

namespace pqsign::test {

inline const Algorithm& algorithm_named(std::string_view name) { return *find_algorithm(builtin_algorithms(), name); }

// complete_key() on the CPU.
inline Key completed_key(const Algorithm& algorithm, ByteView seed, ByteView private_key, ByteView public_key = {}) {
  static Devices cpu({.names = "cpu"}, nullptr);
  return complete_key(cpu, algorithm, seed, private_key, public_key);
}

}  // namespace pqsign::test
