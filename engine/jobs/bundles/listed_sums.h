// Checksum lists that stand in for the files of a bundle, on a machine that has the key and not the files.
#pragma once

#include "engine/io/root.h"
#include "engine/jobs/run/job.h"
#include "formats/envelopes/bundle_format.h"

namespace pqsign {

// All the digests of each name, in the order of the names. Throws Error for a list that is empty or has any line that
// cannot be used, and if two digests of one algorithm differ for one name.
std::vector<SignedFile> read_sums(Job& job, const std::vector<std::string>& lists);

// Leaves each file the one digest that a new bundle gives it: `usual`, or else a stronger one unless `usual` was asked
// for. Throws Error if it has none. Each is then ok under `key`.
enum class DigestWas { Asked, Chosen };
void take_as_subjects(Job& job, std::span<SignedFile> listed, const DigestAlgorithm& usual, DigestWas was,
                      const KnownKey* key);

// Gives a verdict on each name of either, which is ok under `key` only if both have it, with the same digests.
void compare_with_sums(Job& job, std::span<const SignedFile> subjects, std::span<const SignedFile> listed,
                       const KnownKey* key);

// Throws Error if the lists name the bundle, which cannot hold its own digest. One that exists may have been listed
// from any directory above it.
void refuse_own_name(std::span<const SignedFile> listed, const Root& root, const std::string& bundle);

}  // namespace pqsign
