// What the reader of a manifest needs to know of the file system.
#pragma once

#include "engine/io/root.h"
#include "formats/lists/manifest.h"

namespace pqsign {

// `path` is the manifest's, from the working directory. The result refers to `root`.
ManifestPlace manifest_place(const Root& root, const std::string& path);

}  // namespace pqsign
