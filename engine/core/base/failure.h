// Why one item did not succeed.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "engine/core/base/error.h"

namespace pqsign {

enum class Status { Ok, Invalid, Missing, Extra, Error };
inline constexpr std::array<std::string_view, 5> status_names = {"ok", "invalid", "missing", "extra", "error"};

inline std::string_view name_of(Status status) { return status_names[static_cast<size_t>(status)]; }

// One item's failure, which shows that the job cannot go on. The items that are ready are still written.
struct FatalError : Error {
  explicit FatalError(const Error& cause) : Error(cause) {}
};

struct Failure {
  Status status;
  std::string reason;
  Hint hint;
  bool fatal = false;

  static Failure of(const Error& error) {
    return {Status::Error, error.what(), error.hint(), dynamic_cast<const FatalError*>(&error) != nullptr};
  }
};

}  // namespace pqsign
