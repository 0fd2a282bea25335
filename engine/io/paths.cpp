#include "engine/io/paths.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "engine/core/base/owned.h"

namespace pqsign {
namespace {

Hint hint_for(int code) {
  switch (code) {
    case ENOENT: return "check the path";
    case EACCES:
    case EPERM: return "check the permissions of the file and of its directory";
    case EROFS: return "write the signatures elsewhere, with {--signature-dir} or {--signatures}";
    case ENOSPC:
    case EDQUOT: return "free some space, and run the command again";
    case EISDIR: return "{--tree} takes every file below a directory, and {--seal-dir} one of seals";
    case EMFILE: return "raise the limit on open files, with ulimit -n";
    default: return {};
  }
}

}  // namespace

FileStamp stamp_of(const struct stat& status) {
  return {.id = id_of(status),
          .size = static_cast<uint64_t>(status.st_size),
          .modified = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
          .changed = {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

SystemError system_error(const std::string& action, int code) {
  return SystemError(action + ": " + std::generic_category().message(code), hint_for(code));
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool is_absent(const std::string& path) { return path != "-" && !status_of(path) && errno == ENOENT; }

OptionalPath real_path(const std::string& path) {
  const Owned<char, std::free> resolved(realpath(path.c_str(), nullptr));
  return resolved ? OptionalPath(resolved.get()) : std::nullopt;
}

OptionalPath destination_of(const std::string& path) {
  if (OptionalPath existing = real_path(path); existing || errno != ENOENT) return existing;
  const OptionalPath directory = real_path(std::string(directory_part(path)) + ".");
  if (!directory) return std::nullopt;
  // A link to nothing leads to where the file will be. realpath() has shown that such links end.
  std::error_code not_a_link;
  const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
  if (not_a_link) return std::filesystem::path(*directory) / last_part(path);
  return destination_of(*directory / target);
}

std::optional<Place> place_of(const std::string& path) {
  const auto directory = status_of(std::string(directory_part(path)) + ".");
  return directory ? std::optional(Place(id_of(*directory), last_part(path))) : std::nullopt;
}

size_t spare_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) throw system_error("cannot read the limit on open files");
  // Descriptors are given out lowest first, so the open ones are those below the first long run of free ones.
  constexpr int long_run = 32;
  size_t open = 0;
  for (int descriptor = 0, run = 0; run < long_run; ++descriptor) {
    const bool is_open = fcntl(descriptor, F_GETFD) != -1;
    open += is_open ? 1 : 0;
    run = is_open ? 0 : run + 1;
  }
  return limit.rlim_cur - std::min<rlim_t>(open, limit.rlim_cur);
}

}  // namespace pqsign
