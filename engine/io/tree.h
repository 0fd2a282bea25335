// The names below a directory.
#pragma once

#include <set>
#include <vector>

#include "engine/io/root.h"

namespace pqsign {

struct TreeRules {
  std::vector<std::string> excludes;  // globs, for a whole name or its last part; a leading slash anchors one
  std::set<Place> left_out;
  bool follow_links = false;  // to directories; a link to anything else is always an entry
  unsigned threads = 1;
};

struct Tree {
  struct Entry {
    std::string name;
    std::string problem;  // of a directory that could not be entered
  };

  std::vector<Entry> entries;  // everything but directories, in bytewise order

  // Those of the rules' places that would have been in the tree, whether or not a file has them yet.
  std::set<Place> reached;
};

// Throws Error if the root itself cannot be listed.
Tree walk_tree(const Root& root, const TreeRules& rules);

}  // namespace pqsign
