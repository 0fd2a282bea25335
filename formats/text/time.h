// Moments, in seconds since 1970, and how they are written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pqsign {

constexpr int64_t start_of_year_10000 = 253402300800;

// RFC 3339, in UTC.
std::string format_time(int64_t moment);

// An RFC 3339 time, less any fraction of a second; or a date, which stands for its first moment in UTC.
std::optional<int64_t> parse_time(std::string_view text);

// A moment as a user gives it: a time, a date, or a span such as 90d.
struct When {
  int64_t seconds = 0;
  bool is_span = false;

  // Throws RequestError, which says what is accepted.
  static When parse(std::string_view text);

  // A span counts from `start`. Throws RequestError for a moment that RFC 3339 cannot write.
  int64_t from(int64_t start) const;
};

}  // namespace pqsign
