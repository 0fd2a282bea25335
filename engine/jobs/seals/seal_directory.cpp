#include "engine/jobs/seals/seal_directory.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "engine/io/paths.h"

namespace pqsign {
namespace {

std::string seal_name(uint64_t generation) { return fmt::format("{:06}.seal", generation); }

// Zero if the name is no generation's.
uint64_t generation_named(std::string_view name) {
  uint64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return name == seal_name(number) ? number : 0;
}

}  // namespace

void reserve_seal_names(Plan& plan, const std::string& directory) {
  for (const std::string& destination : plan.destinations()) {
    if (const uint64_t number = generation_named(last_part(destination))) {
      plan.add_input(seal_path(directory, number), "the name of a generation's seal");
    }
  }
}

std::string seal_path(const std::string& directory, uint64_t generation) {
  return std::filesystem::path(directory) / seal_name(generation);
}

std::vector<uint64_t> list_generations(const std::string& directory) {
  std::vector<uint64_t> generations;
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(directory, failed), end; entry != end; entry.increment(failed)) {
    if (const uint64_t number = generation_named(entry->path().filename().native())) generations.push_back(number);
  }
  if (failed && failed != std::errc::no_such_file_or_directory) {
    throw system_error("cannot list " + directory, failed.value());
  }
  std::ranges::sort(generations, std::greater());
  return generations;
}

}  // namespace pqsign
