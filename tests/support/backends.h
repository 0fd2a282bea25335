// A fixture that runs a test on every back end and every parameter set of a scheme.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <tuple>

#include "engine/core/scheme/backend.h"
#include "engine/schemes/table.h"
#include "tests/support/algorithms.h"

namespace pqsign::test {

// A back end that this machine lacks is skipped; a missing GPU fails where $PQSIGN_REQUIRE_GPU is set.
class BackendTest : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 public:
  static auto everything(std::string_view family = "ML-DSA") {
    std::vector<std::string> names;
    for (const Algorithm* row : builtin_algorithms()) {
      const Algorithm& each = *row;
      if (each.family == family && (each.bound_to.empty() || each.composition != nullptr))
        names.emplace_back(each.name);
    }
    return testing::Combine(testing::Values("portable", "avx2", "avx512", "emulated", "cuda"),
                            testing::ValuesIn(names));
  }
  static std::string label(const testing::TestParamInfo<ParamType>& info) {
    return std::get<0>(info.param) + "_" + std::to_string(algorithm_named(std::get<1>(info.param)).set);
  }

 protected:
  void SetUp() override;

  // Null if this machine lacks it.
  static std::unique_ptr<Backend> open(unsigned streams);

  static const Algorithm& algorithm() { return algorithm_named(std::get<1>(GetParam())); }
  static bool is(const std::string& name) { return std::get<0>(GetParam()) == name; }
  // Whether only small batches can be afforded.
  static bool slow() { return is("emulated") || std::getenv("PQSIGN_SANITIZED") != nullptr; }
  Backend& backend() { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
};

}  // namespace pqsign::test
