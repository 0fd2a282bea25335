// The directory where relative paths and stored names start, and the one name that each spelling of a path comes to.
#pragma once

#include <map>
#include <mutex>
#include <shared_mutex>

#include "engine/io/paths.h"

namespace pqsign {

// Any thread may use it.
class Root {
 public:
  // Throws Error unless it is a directory.
  explicit Root(const std::string& directory);

  // A path that works from the working directory.
  std::string locate(const std::string& path) const;

  // The name under which a file is stored in a list or a bundle. A plain relative path is only tidied. Any other is
  // made relative if it leads into the root.
  std::string stored_name(std::string_view path) const;

  // The same for every spelling of a path: its directory is resolved. Relative where that lies in the root. A link to a
  // file keeps its own name, since it has its own signature.
  std::string canonical_name(std::string_view path) const;

  // The same for one thread with many paths. It takes no lock while they stay in one directory.
  class Namer {
   public:
    explicit Namer(const Root& root) : root_(root) {}
    std::string canonical_name(std::string_view path);

   private:
    const Root& root_;
    std::string directory_;
    OptionalPath canonical_directory_;
  };

  // Whether a real path is the root or lies below it.
  bool contains(const std::string& real) const;

 private:
  OptionalPath real_directory(std::string_view directory) const;

  std::string prefix_;
  std::string real_;  // with a slash at its end
  mutable std::shared_mutex mutex_;
  mutable std::map<std::string, OptionalPath, std::less<>> real_directories_;
};

}  // namespace pqsign
