#include "formats/lists/names.h"

#include <algorithm>

namespace pqsign {

std::string tidy_name(std::string_view path) {
  std::string name = path.starts_with('/') ? "/" : "";
  name.reserve(path.size());
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part.empty() || part == ".") continue;
    if (!name.empty() && name.back() != '/') name += '/';
    name += part;
  }
  return name;
}

bool stays_below_root(std::string_view name) {
  return !name.empty() && !name.starts_with('/') && name.find('\0') == std::string_view::npos && name != ".." &&
         !name.starts_with("../") && !name.ends_with("/..") && name.find("/../") == std::string_view::npos;
}

}  // namespace pqsign
