// The files that a job works on. The whole list is known before any is read, so that no output can land on one.
#pragma once

#include "engine/jobs/files/input_file.h"

namespace pqsign {

// Where a job's signature files lie. An item's own is not another item.
struct SignatureFileNames {
  const Envelope* envelope;
  std::string_view extension;
  OptionalPath directory;  // else each lies beside its file
};

struct GatherRules {
  std::optional<SignatureFileNames> signature_files;
  const Envelope* within = nullptr;  // if signatures lie within the items, a tree's other files are none
  bool signing = false;
  bool signs_each = false;   // rather than all of them together
  bool may_be_pipe = false;  // if there is one name
  bool confined = false;     // as the files of a tree always are, unless links are followed
  bool examined = true;      // not where they are only compared with a signed list, whose own files are
};

class FileList {
 public:
  // Makes the manifest and the names known to the plan.
  static void plan(Plan& plan, const FileSelection& selection);

  // Reads the manifest or walks the tree, takes each file once, and examines it.
  FileList(Job& job, const FileSelection& selection, const GatherRules& rules);

  const Root root;
  std::vector<InputFile> files;
  std::vector<InputFile> other_shards;

 private:
  void add_tree(Job& job, const FileSelection& selection, const GatherRules& rules);
  void add_named(Job& job, const FileSelection& selection, const GatherRules& rules);
  void keep_shard(Shard shard, bool signing);
};

// A tree or a stream is named from the working directory or from the root, wherever it is. Throws Error if that name is
// in both places, as different things.
std::string find_from_either(const std::string& name, const OptionalPath& root);

}  // namespace pqsign
