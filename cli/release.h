// What bundles and signed checksum lists share: the files that a signed text names.
#pragma once

#include <map>

#include "cli/file_list.h"
#include "cli/mode.h"

namespace pqsign {

// Checks files against the digests that the signed text `source` lists, and reports each as `key_id`'s. It checks all
// of them, or with `only_given` just those in `given`. A given file that is not listed is extra. Throws Error, before
// it reads any file, if a name is absolute, repeated or leads outside the root.
void check_release(Job& job, const Mode& mode, const std::string& source, std::vector<ListedFile> listed,
                   const FileList& given, bool only_given, std::string_view key_id);

// The KEY=VALUE pairs of `option`.
std::multimap<std::string, std::string> parse_pairs(const std::vector<std::string>& pairs, std::string_view option);

}  // namespace pqsign
