// What bundles and signed checksum lists share: checking files against the digests that a signed text lists.
#pragma once

#include "engine/jobs/bundles/early_digests.h"
#include "engine/jobs/bundles/vouchers.h"
#include "formats/envelopes/bundle_format.h"

namespace pqsign {

struct Release {
  std::string source;                    // what messages call the signed text
  Vouchers vouchers;                     // each file is reported under the first of its keys
  std::vector<ListedFile> listed;        // by a checksum list
  std::vector<SignedFile> subjects;      // of a bundle
  std::vector<std::string> uncheckable;  // the names of what it also lists, with no digest of a file
  std::vector<EarlyDigests::Found> early;
};

struct ReleaseRules {
  bool only_given = false;  // else every listed file is checked
  bool follow_links = false;
  Allowances allowances;

  static ReleaseRules for_verifying(const FileSelection& files, Allowances allowances) {
    return {.only_given = !files.tree && (!files.names.empty() || files.manifest),
            .follow_links = files.follow_links,
            .allowances = allowances};
  }
};

// Begins the job. False, once the ledger has been told, if the signed text does not exist.
bool begin_with_signed_text(Job& job, const std::string& path);

// A given file that is not listed is extra. Throws Error, before it reads any file, if a listed name is absolute or
// leads outside the root. A file that is listed twice must match every digest.
void check_release(Job& job, Release release, const FileList& given, const ReleaseRules& rules);

}  // namespace pqsign
