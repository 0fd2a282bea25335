#include "formats/text/time.h"

#include <gtest/gtest.h>

#include "engine/core/base/error.h"

namespace pqsign {
namespace {

TEST(Time, ReadsEachSpellingOfRfc3339) {
  EXPECT_EQ(parse_time("1970-01-01"), 0);
  EXPECT_EQ(parse_time("2000-02-29"), 951782400);
  for (const char* text :
       {"2001-09-09T01:46:40Z", "2001-09-09t01:46:40.999z", "2001-09-09 07:16:40+05:30", "2001-09-08T17:46:40-08:00"}) {
    EXPECT_EQ(parse_time(text), 1'000'000'000) << text;
  }
  EXPECT_EQ(parse_time("2016-12-31T23:59:60Z"), parse_time("2017-01-01"));
  EXPECT_EQ(parse_time(format_time(start_of_year_10000 - 1)), start_of_year_10000 - 1);
}

TEST(Time, RefusesWhatIsUnclearOrDoesNotExist) {
  for (const char* text : {"", "2030", "2030-1-1", "2030-00-10", "2100-02-29", "2030-01-01T", "2030-01-01T12:00Z",
                           "2030-01-01T12:00:00", "2030-01-01T24:00:00Z", "2030-01-01T12:00:00.Z",
                           "2030-01-01T12:00:00+0100", "2030-01-01T12:00:00Z ", "d", "-1d", "1.5d", "90", "6mo"}) {
    EXPECT_THROW(When::parse(text), RequestError) << text;
  }
  EXPECT_THROW(When::parse("4294967295w").from(0), RequestError);
}

TEST(Time, OnlyASpanCountsFromItsStart) {
  EXPECT_EQ(When::parse("45s").from(100), 145);
  EXPECT_EQ(When::parse("2m").from(100), 220);
  EXPECT_EQ(When::parse("1h").from(100), 3700);
  EXPECT_EQ(When::parse("1970-01-02").from(100), 86400);
}

}  // namespace
}  // namespace pqsign
