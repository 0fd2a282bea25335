// Lists of files: paths, NUL-separated paths, checksum lists and JSON Lines.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/core/base/error.h"
#include "engine/core/base/secret.h"
#include "engine/core/hashes/digest.h"

namespace pqsign {

constexpr size_t largest_manifest = size_t{1} << 30;

enum class ManifestFormat { Detect, Paths, Nul, Sums, Jsonl };

// What few lists say about a file, kept apart so that a million plain paths stay small.
struct ListedDetails {
  std::vector<Digest> digests;      // at most one of each kind; the file must match them all
  bool lacks_tag = false;           // its line did not say which digest it has
  bool name_may_be_marked = false;  // see ChecksumLine
  bool untagged = false;            // the SHA-512 among them had no tag, and may be a BLAKE2b
  std::string id;                   // as JSON
  std::optional<std::string> key_id;
  std::optional<Bytes> context;
  std::string problem;  // why the entry cannot be used
  Hint hint;            // what to do about that or, if there is no problem, a likely reason for a missing file
};

struct ListedFile {
  std::string path;   // empty if the line cannot be read
  uint64_t line = 0;  // 0 if the file is not from a list
  std::unique_ptr<ListedDetails> details;

  ListedDetails& detail() { return details ? *details : *(details = std::make_unique<ListedDetails>()); }
};

// What a list's meaning depends on, besides its text.
struct ManifestPlace {
  std::string name;                                      // its own: from the root, or absolute if it lies outside
  std::function<bool(const std::string& path)> is_file;  // from the root
};

// Every line that is not blank or a comment gives an entry, with a `problem` if it cannot be used, except that lines
// with different kinds of digest for one file share an entry. A line that would be skipped, but is the name of a file,
// is a problem too. What is wrong with the list as a whole is an Error.
std::vector<ListedFile> parse_manifest(SecretBytes text, ManifestFormat format, const ManifestPlace& place);

}  // namespace pqsign
