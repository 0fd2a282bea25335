// The parts that the requests of several jobs have in common.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/hashes/digest.h"
#include "engine/device/devices.h"
#include "engine/io/paths.h"
#include "engine/io/shard.h"
#include "formats/lists/manifest.h"

namespace pqsign {

struct JobSettings {
  // What goes to standard output about the items: nothing, a line for each failure, or a JSON record for each item.
  enum class Results { None, Failures, Json };

  DeviceOptions devices;
  Results results = Results::None;
  OptionalPath report;  // JSON, or Markdown if the name ends in .md
  bool force = false;   // lets an output replace a file of another kind
};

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
  enum class Content { Records, Lines };

  Content content = Content::Records;
  std::string path;
  OptionalPath root;
  std::optional<Shard> shard;
};

// Where the signatures of files are kept.
struct SignaturePlace {
  enum class Kind {
    Beside,     // FILE.sig
    Directory,  // the same, in a mirror of the names below `path`
    File,       // `path` is the signature of the only file
    List,       // `path` holds them all, in JSON Lines
  };

  Kind kind = Kind::Beside;
  std::string path;
};

// The envelope in which a signature is made and kept.
struct Format {
  enum class Kind { Raw, Cms, Ssh, Jws };

  Kind kind = Kind::Raw;
  OptionalPath certificate;                       // to sign CMS: the signer's, and then any chain
  std::optional<std::string> ssh_namespace;       // by default, "file"
  std::map<std::string, std::string> jws_header;  // members besides alg and kid
};

// What, besides an item's bytes, goes into its signature.
struct Mode {
  std::optional<std::string> context;
  bool context_from_records = false;
  const DigestAlgorithm* prehash = nullptr;
  bool external_mu = false;
  Format format;
};

}  // namespace pqsign
