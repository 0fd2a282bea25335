#include "formats/lists/names.h"

#include <algorithm>

namespace pqsign {

bool is_tidy(std::string_view path) {
  if (path == "." || path.starts_with("./") || path.ends_with("/.") || (path.size() > 1 && path.back() == '/'))
    return false;
  for (size_t at = 0; at + 2 < path.size(); ++at) {
    if (path[at] == '/' && (path[at + 1] == '/' || (path[at + 1] == '.' && path[at + 2] == '/'))) return false;
  }
  return true;
}

std::string tidy_name(std::string_view path) {
  if (is_tidy(path)) return std::string(path);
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
