#include "tests/support/vectors.h"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace pqsign::test {

Bytes from_hex(std::string_view hex) {
  Bytes bytes;
  for (size_t i = 0; i < hex.size(); i += 2) bytes.push_back(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return bytes;
}

Bytes Case::bytes(const std::string& field) const { return from_hex(at(field)); }

std::string vectors_directory() {
  const char* given = std::getenv("PQSIGN_VECTORS");
  return given != nullptr ? given : DEFAULT_VECTORS;
}

bool have_vectors() {
  const bool present = std::filesystem::is_directory(vectors_directory());
  EXPECT_TRUE(present || std::getenv("PQSIGN_REQUIRE_VECTORS") == nullptr) << "the vectors are required";
  return present;
}

std::vector<Case> load_cases(const std::string& file) {
  std::ifstream in(vectors_directory() + "/" + file);
  std::vector<Case> cases;
  for (std::string line; std::getline(in, line);) {
    Case& fields = cases.emplace_back();
    const auto object = nlohmann::json::parse(line);
    for (const auto& field : object.items()) {
      fields[field.key()] = field.value().is_string() ? field.value().get<std::string>() : field.value().dump();
    }
  }
  if (cases.empty()) throw std::runtime_error("no cases in " + file);
  return cases;
}

}  // namespace pqsign::test
