// What a certificate is for.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string_view>

namespace pqsign::pki {

enum class Purpose { Client, Server, CodeSigning, Ca };
inline constexpr std::array<std::string_view, 4> purpose_names = {"client", "server", "code-signing", "ca"};

inline std::string_view name_of(Purpose purpose) { return purpose_names[static_cast<size_t>(purpose)]; }

// Empty if there is none of that name.
inline std::optional<Purpose> purpose_called(std::string_view name) {
  const auto* found = std::ranges::find(purpose_names, name);
  return found == purpose_names.end() ? std::nullopt : std::optional(Purpose(found - purpose_names.begin()));
}

using Purposes = std::set<Purpose>;

}  // namespace pqsign::pki
