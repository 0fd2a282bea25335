// Why one item did not succeed.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "engine/core/error.h"

namespace pqsign {

enum class Status { Ok, Invalid, Missing, Extra, Error };
inline constexpr std::array<std::string_view, 5> status_names = {"ok", "invalid", "missing", "extra", "error"};

inline std::string_view name_of(Status status) { return status_names[static_cast<size_t>(status)]; }

struct Failure {
  Status status;
  std::string reason;
  Hint hint;

  static Failure of(const Error& error) { return {Status::Error, error.what(), error.hint()}; }
};

}  // namespace pqsign
