// The names under which files are stored in signature lists, bundles and checksum lists.
#pragma once

#include <string>
#include <string_view>

namespace pqsign {

// The path without "." and doubled slashes. ".." stays: after a link it does not undo the step before it.
std::string tidy_name(std::string_view path);
bool is_tidy(std::string_view path);

// Whether a tidy name is relative, is not empty, and has no "..".
bool stays_below_root(std::string_view name);

}  // namespace pqsign
