#include "engine/io/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

#include "engine/core/base/owned.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

class Walker {
 public:
  Walker(const Root& root, const TreeRules& rules) : root_(root), rules_(rules) {
    for (const std::string& glob : rules.excludes) globs_.push_back(tidy_name(glob));
  }

  Tree walk() {
    for (waiting_ = {{"", 0}}; !waiting_.empty();) {
      const Directory directory = std::move(waiting_.back());
      waiting_.pop_back();
      try {
        list(directory);
      } catch (const Error& error) {
        if (directory.prefix.empty()) throw Error(error.code(), root_.locate(".") + ": " + error.what(), error.hint());
        tree_.entries.push_back({tidy_name(directory.prefix), error.what()});
      }
    }
    std::ranges::sort(tree_.entries, {}, &Tree::Entry::name);
    return std::move(tree_);
  }

 private:
  struct Directory {
    std::string prefix;  // empty, or with a slash at its end
    size_t depth;
  };

  void list(const Directory& directory) {
    const Owned<DIR, closedir> stream(opendir(root_.locate(directory.prefix + ".").c_str()));
    struct stat status {};
    if (!stream || fstat(dirfd(stream.get()), &status) != 0) throw system_error("cannot list the directory");
    enter(id_of(status), directory.depth);
    const std::vector<std::string_view> left_out = left_out_of(id_of(status), directory.prefix);
    for (;;) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr && errno != 0) throw system_error("cannot list the directory");
      if (entry == nullptr) return;
      const std::string_view base = entry->d_name;
      if (base == "." || base == ".." || std::ranges::count(left_out, base) > 0) continue;
      std::string name = directory.prefix + entry->d_name;
      if (excluded(name, entry->d_name)) continue;
      if (is_directory(stream.get(), *entry)) {
        waiting_.push_back({name + '/', directory.depth + 1});
      } else {
        tree_.entries.push_back({std::move(name)});
      }
    }
  }

  // The walk is depth first, so the directories above this one are those that were last entered at each lesser depth.
  void enter(FileId id, size_t depth) {
    ancestors_.resize(depth);
    if (rules_.follow_links && std::ranges::count(ancestors_, id) > 0) {
      throw InputError("it is a link to a directory that holds it, which makes a loop");
    }
    ancestors_.push_back(id);
  }

  std::vector<std::string_view> left_out_of(FileId directory, const std::string& prefix) {
    std::vector<std::string_view> names;
    for (const Place& place : rules_.left_out) {
      if (place.first != directory || excluded(prefix + place.second, place.second.c_str())) continue;
      names.emplace_back(place.second);
      tree_.reached.insert(place);
    }
    return names;
  }

  bool is_directory(DIR* stream, const dirent& entry) const {
    const bool must_ask = entry.d_type == DT_UNKNOWN || (entry.d_type == DT_LNK && rules_.follow_links);
    if (!must_ask) return entry.d_type == DT_DIR;
    struct stat status {};
    return fstatat(dirfd(stream), entry.d_name, &status, rules_.follow_links ? 0 : AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
  }

  bool excluded(const std::string& name, const char* base) const {
    return std::ranges::any_of(globs_, [&](const std::string& glob) {
      if (glob.starts_with('/')) return fnmatch(glob.c_str() + 1, name.c_str(), 0) == 0;
      return fnmatch(glob.c_str(), name.c_str(), 0) == 0 || fnmatch(glob.c_str(), base, 0) == 0;
    });
  }

  const Root& root_;
  const TreeRules& rules_;
  std::vector<std::string> globs_;
  std::vector<Directory> waiting_;
  std::vector<FileId> ancestors_;
  Tree tree_;
};

}  // namespace

Tree walk_tree(const Root& root, const TreeRules& rules) { return Walker(root, rules).walk(); }

}  // namespace pqsign
