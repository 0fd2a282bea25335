// What a job works on, and where its signatures are.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/paths.h"
#include "engine/io/shard.h"
#include "formats/envelopes/envelope.h"
#include "formats/lists/manifest.h"

namespace pqsign {

// The files of a job.
struct FileSelection {
  std::vector<std::string> names;  // "-" alone is standard input
  OptionalPath manifest;
  ManifestFormat manifest_format = ManifestFormat::Detect;
  OptionalPath tree;
  std::vector<std::string> excludes;
  bool follow_links = false;  // also those that lead outside the root
  OptionalPath root;          // where relative names start, unless there is a tree
  std::optional<Shard> shard;

  bool is_standard_input() const { return names.size() == 1 && names[0] == "-"; }
};

// The lines of a job.
struct StreamSelection {
  Subject subject = Subject::Records;  // or Lines
  std::string path;
  OptionalPath root;
  std::optional<Shard> shard;
};

struct SealedLog {
  StreamSelection log;
  std::string seal;
};

// What may differ between the files and a signed list of them.
struct Allowances {
  bool missing = false;
  bool extra = false;
};

// Where the signatures of files are kept.
struct SignaturePlace {
  enum class Kind {
    Beside,     // FILE.sig
    Directory,  // the same, in a mirror of the names below `path`
    File,       // `path` is the signature of the only file
    List,       // `path` holds them all, in JSON Lines
    Within,     // each file holds its own
  };

  Kind kind = Kind::Beside;
  std::string path;
};

}  // namespace pqsign
