// What a certificate is for.
#pragma once

#include <array>
#include <set>
#include <string_view>

namespace pqsign::pki {

enum class Purpose { Client, Server, CodeSigning, Ca };
inline constexpr std::array<std::string_view, 4> purpose_names = {"client", "server", "code-signing", "ca"};

inline std::string_view name_of(Purpose purpose) { return purpose_names[static_cast<size_t>(purpose)]; }

using Purposes = std::set<Purpose>;

}  // namespace pqsign::pki
