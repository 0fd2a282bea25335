// The seals of a log that rotates: one file for each generation, named by its number.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pqsign {

std::string seal_path(const std::string& directory, uint64_t generation);

// Whether a generation has that path, or will have.
bool is_seal_path(const std::string& directory, const std::string& path);

// Those that have a file, the newest first. Other files are no concern of ours. Throws Error.
std::vector<uint64_t> list_generations(const std::string& directory);

}  // namespace pqsign
