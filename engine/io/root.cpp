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

std::string Root::canonical_name(std::string_view path) const { return Namer(*this).canonical_name(path); }

std::string Root::Namer::canonical_name(std::string_view path) {
  std::string name = tidy_name(path);
  if (directory_part(name).empty() || name.size() >= PATH_MAX) return name;
  if (directory_part(name) != directory_) {
    directory_ = directory_part(name);
    canonical_directory_ = root_.real_directory(directory_);
    if (canonical_directory_ && root_.contains(*canonical_directory_))
      canonical_directory_->erase(0, root_.real_.size());
  }
  if (canonical_directory_) name.replace(0, directory_.size(), *canonical_directory_);
  return name;
}

bool Root::contains(const std::string& real) const { return with_slash(real).starts_with(real_); }

// Takes and gives a path with a slash at its end. It goes on from the deepest directory that it already knows, so that
// each directory of a tree costs one call to the system, however deep it lies.
OptionalPath Root::real_directory(std::string_view directory) const {
  {
    const std::shared_lock reading(mutex_);
    if (const auto found = real_directories_.find(directory); found != real_directories_.end()) return found->second;
  }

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
