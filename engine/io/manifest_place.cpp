#include "engine/io/manifest_place.h"

namespace pqsign {

ManifestPlace manifest_place(const Root& root, const std::string& path) {
  const OptionalPath directory = real_path(std::string(directory_part(path)) + ".");
  const auto is_file = [&root](const std::string& listed) {
    // A link counts wherever it leads, and so does what a closed directory may hold.
    struct stat status {};
    return lstat(root.locate(listed).c_str(), &status) == 0 ? !S_ISDIR(status.st_mode) : errno == EACCES;
  };
  return {directory ? root.canonical_name(*directory + "/" + std::string(last_part(path))) : "", is_file};
}

}  // namespace pqsign
