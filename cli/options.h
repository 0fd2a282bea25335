// What the command line asked for. pqsign(1) gives each option's meaning.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/device/devices.h"
#include "formats/lists/manifest.h"

namespace pqsign {

using OptionalText = std::optional<std::string>;

// The items whose index is `part` modulo `parts`.
struct Shard {
  uint64_t part = 0;
  uint64_t parts = 1;

  bool takes(uint64_t index) const { return index % parts == part; }
};

struct KeyOptions {
  std::vector<std::string> sources;
  OptionalText passphrase;
};

// For sign, verify and kem.
struct JobOptions {
  KeyOptions keys;
  OptionalText expect_key;
  bool keys_from_records = false;

  std::vector<std::string> files;
  OptionalText batch, tree, jsonl, lines, sums;
  ManifestFormat manifest_format = ManifestFormat::Detect;
  std::vector<std::string> excludes;
  OptionalText root;
  std::optional<Shard> shard;
  size_t count = 1;  // of encapsulations to each key

  OptionalText output;  // -o, or verify's -s
  OptionalText signature_dir, signatures, bundle, report;
  bool base64 = false;
  bool force = false;
  bool resume = false;
  bool json = false;

  OptionalText context, prehash;
  bool context_from_records = false;
  bool external_mu = false;
  bool deterministic = false;
  bool no_self_check = false;

  std::vector<std::string> meta;  // --meta, or verify's --require
  OptionalText digest;
  bool add = false;
  unsigned threshold = 1;
  std::vector<std::string> required_keys;
  bool ignore_missing = false;
  bool allow_extra = false;

  DeviceOptions devices;

  const OptionalText& stream() const { return jsonl ? jsonl : lines; }
};

struct KeygenOptions {
  std::string alg = "ml-dsa-65";
  std::string name;
  size_t count = 1;
  OptionalText passphrase;
  DeviceOptions devices;
};

struct BenchOptions {
  OptionalText alg, op, svg;
  std::string keys = "one";
  double seconds = 1;
  bool no_self_check = false;
  bool json = false;
  DeviceOptions devices;
};

}  // namespace pqsign
