#include "formats/lists/names.h"

#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

using Names = Seeded;

TEST_F(Names, NamesStayBelowTheRoot) {
  EXPECT_EQ(tidy_name("./a//b/./c/"), "a/b/c");
  for (const char* good : {"a", "..a", "a../b", "a/..b"}) EXPECT_TRUE(stays_below_root(tidy_name(good))) << good;
  for (const char* bad : {"", ".", "//a", "./..", "a/../b", "a/.././"})
    EXPECT_FALSE(stays_below_root(tidy_name(bad))) << bad;
}

}  // namespace
}  // namespace pqsign::test
