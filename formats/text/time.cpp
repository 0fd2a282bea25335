#include "formats/text/time.h"

#include <fmt/chrono.h>

#include <array>
#include <charconv>
#include <chrono>

#include "engine/core/base/error.h"

namespace pqsign {
namespace {

constexpr int64_t minute = 60, hour = 60 * minute, day = 24 * hour;

// Reads a time from left to right. After anything unexpected, the values mean nothing and matched() is false.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool matched() const { return sound_ && at_end(); }

  int64_t date() {
    const std::chrono::year year(number(4, 9999));
    expect("-");
    const std::chrono::month month(number(2, 12));
    expect("-");
    const std::chrono::year_month_day date(year, month, std::chrono::day(number(2, 31)));
    sound_ = sound_ && date.ok();
    return sound_ ? std::chrono::sys_days(date).time_since_epoch().count() * day : 0;
  }

  // From the date's midnight in UTC.
  int64_t time_of_day() {
    expect("Tt ");
    int64_t time = hours_and_minutes();
    expect(":");
    time += number(2, 60);  // 60 is a leap second
    if (take(".")) {
      expect(digits);
      while (take(digits)) continue;
    }
    if (take("Zz")) return time;
    if (take("-")) return time + hours_and_minutes();
    expect("+");
    return time - hours_and_minutes();
  }

 private:
  static constexpr std::string_view digits = "0123456789";

  bool take(std::string_view one_of) {
    if (at_end() || one_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(std::string_view one_of) { sound_ = take(one_of) && sound_; }

  int number(int length, int most) {
    int value = 0;
    for (int i = 0; i < length; ++i) {
      const char* digit = rest_.data();
      expect(digits);
      if (sound_) value = 10 * value + (*digit - '0');
    }
    sound_ = sound_ && value <= most;
    return value;
  }

  int64_t hours_and_minutes() {
    const int hours = number(2, 23);
    expect(":");
    return hours * hour + number(2, 59) * minute;
  }

  std::string_view rest_;
  bool sound_ = true;
};

std::optional<int64_t> parse_span(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, int64_t>, 5> units = {
      {{"s", 1}, {"m", minute}, {"h", hour}, {"d", day}, {"w", 7 * day}}};
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  for (const auto& [unit, seconds] : units) {
    if (error == std::errc() && text.substr(end - text.data()) == unit) return count * seconds;
  }
  return std::nullopt;
}

}  // namespace

std::string format_time(int64_t moment) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(static_cast<std::time_t>(moment)));
}

std::optional<int64_t> parse_time(std::string_view text) {
  TimeScanner scanner(text);
  int64_t moment = scanner.date();
  if (!scanner.at_end()) moment += scanner.time_of_day();
  return scanner.matched() ? std::optional(moment) : std::nullopt;
}

When When::parse(std::string_view text) {
  if (const auto moment = parse_time(text)) return {*moment};
  if (const auto span = parse_span(text)) return {*span, true};
  throw RequestError(
      fmt::format("it takes a date (2030-01-31), a time with its zone (2030-01-31T12:00:00Z) or a span in s, m, h, d "
                  "or w (90d), not '{}'",
                  text));
}

int64_t When::from(int64_t start) const {
  const int64_t moment = is_span ? start + seconds : seconds;
  if (moment < 0 || moment >= start_of_year_10000)
    throw RequestError("a time must lie between the years 1970 and 9999");
  return moment;
}

}  // namespace pqsign
