// What bundles and signed checksum lists share: checking files against the digests that a signed text lists.
#pragma once

#include "engine/jobs/files/file_list.h"
#include "engine/jobs/verify.h"

namespace pqsign {

struct Release {
  std::string source;  // what messages call the signed text
  std::vector<ListedFile> listed;
  std::string_view key_id;  // under which each file is reported
};

struct ReleaseRules {
  bool only_given = false;  // else every listed file is checked
  bool follow_links = false;
  Allowances allowances;
};

// A given file that is not listed is extra. Throws Error, before it reads any file, if a listed name is absolute,
// repeated or leads outside the root.
void check_release(Job& job, Release release, const FileList& given, const ReleaseRules& rules);

}  // namespace pqsign
