#include "engine/io/root.h"

#include <climits>
#include <filesystem>

#include "formats/lists/names.h"

namespace pqsign {
namespace {

std::string with_slash(const std::string& directory) { return directory.ends_with('/') ? directory : directory + '/'; }

}  // namespace

Root::Root(const std::string& directory) {
  const OptionalPath real = real_path(directory + "/.");
  if (!real) throw system_error("cannot use the directory " + directory);
  if (directory != ".") prefix_ = with_slash(directory);
  real_ = with_slash(*real);
  real_directories_ = {{"", real_}, {"/", "/"}};
}

std::string Root::locate(const std::string& path) const { return path.starts_with('/') ? path : prefix_ + path; }

std::string Root::stored_name(std::string_view path) const {
  std::string name = tidy_name(path);
  for (const std::string& start : {std::cref(real_), std::cref(prefix_)}) {
    if (start.starts_with('/') && name.starts_with(start)) name.erase(0, start.size());
  }
  if (name.empty() || stays_below_root(name)) return name;
  const std::string canonical = canonical_name(name);
  return stays_below_root(canonical) ? canonical : name;
}

std::string Root::canonical_name(std::string_view path) const {
  std::string name = tidy_name(path);
  if (directory_part(name).empty() || name.size() >= PATH_MAX) return name;
  const OptionalPath directory = real_directory(directory_part(name));
  if (!directory) return name;
  return directory->substr(contains(*directory) ? real_.size() : 0).append(last_part(name));
}

bool Root::contains(const std::string& real) const { return with_slash(real).starts_with(real_); }

// Takes and gives a path with a slash at its end. It goes on from the deepest directory that it already knows, so that
// each directory of a tree costs one call to the system, however deep it lies.
OptionalPath Root::real_directory(std::string_view directory) const {
  const std::lock_guard lock(mutex_);
  std::string_view known = directory;
  while (!real_directories_.contains(known)) known = directory_part(known.substr(0, known.size() - 1));

  OptionalPath real = real_directories_.find(known)->second;
  while (real && known.size() < directory.size()) {
    const size_t start = known.size();
    known = directory.substr(0, directory.find('/', start) + 1);
    const std::string part(known.substr(start, known.size() - start - 1));
    struct stat status {};
    const bool plain = part != ".." && lstat((*real + part).c_str(), &status) == 0 && S_ISDIR(status.st_mode);
    real = plain ? *real + part : real_path(*real + part + "/.");
    if (real) real = with_slash(*real);
    real_directories_.emplace(known, real);
  }
  return real;
}

}  // namespace pqsign
