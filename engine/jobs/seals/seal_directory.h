// The seals of a log that rotates: one file for each generation, named by its number.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/jobs/run/plan.h"

namespace pqsign {

std::string seal_path(const std::string& directory, uint64_t generation);

// Keeps the outputs that are planned so far from the name of any generation's seal, now or later.
void reserve_seal_names(Plan& plan, const std::string& directory);

// Those that have a file, the newest first. Other files are no concern of ours. Throws Error.
std::vector<uint64_t> list_generations(const std::string& directory);

}  // namespace pqsign
