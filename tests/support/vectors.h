// The public conformance vectors, read from $PQSIGN_VECTORS or from ../shared/vectors.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "engine/core/base/bytes.h"
#include "engine/core/scheme/algorithm.h"
#include "tests/support/algorithms.h"

namespace pqsign::test {

// One line of a file, with each value as text.
struct Case : std::map<std::string, std::string> {
  Bytes bytes(const std::string& field) const;
  const Algorithm& algorithm() const { return algorithm_named(at("alg")); }
};

Bytes from_hex(std::string_view hex);

std::string vectors_directory();

// Absent vectors fail the test where $PQSIGN_REQUIRE_VECTORS is set.
bool have_vectors();

// Throws if the file is missing or holds no case.
std::vector<Case> load_cases(const std::string& file);

}  // namespace pqsign::test

#define NEEDS_VECTORS() \
  if (!pqsign::test::have_vectors()) GTEST_SKIP() << "no conformance vectors in " << pqsign::test::vectors_directory()
