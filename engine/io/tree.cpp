#include "engine/io/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

#include "engine/core/base/owned.h"
#include "engine/core/base/parallel_sort.h"
#include "engine/core/base/pipeline.h"
#include "engine/core/memory/large_vector.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

// Lists all the directories of one depth at once.
class Walker {
 public:
  Walker(const Root& root, const TreeRules& rules) : root_(root), rules_(rules) {
    for (const std::string& glob : rules.excludes) globs_.push_back(tidy_name(glob));
  }

  Tree walk() {
    Directory top;
    list(top, rules_.threads);
    if (top.problem)
      throw Error(top.problem->code(), root_.locate(".") + ": " + top.problem->what(), top.problem->hint());

    size_t count = 0;
    for (std::vector<Directory*> level{&top}; !level.empty();) {
      std::vector<Directory*> below;
      for (Directory* directory : level) {
        count += directory->files.size() + (directory->problem ? 1 : 0);
        for (Directory& each : directory->below) below.push_back(&each);
      }
      list_all(below);
      level = std::move(below);
    }

    Tree tree;
    reserve_large(tree.entries, count);
    gather(top, tree);
    if (met_problem_) std::ranges::sort(tree.entries, {}, &Tree::Entry::name);
    return tree;
  }

 private:
  struct Directory {
    std::string prefix;  // empty, or with a slash at its end
    const Directory* above = nullptr;
    FileId id;
    std::vector<std::string> files;  // sorted, as the next are by their prefixes
    std::vector<Directory> below;
    std::vector<const Place*> reached;
    std::optional<Error> problem;
  };

  void list_all(std::span<Directory*> directories) const {
    constexpr size_t directories_in_a_run = 4;
    const bool is_shared_out = directories.size() > directories_in_a_run;
    const auto threads =
        static_cast<unsigned>(is_shared_out ? std::clamp<size_t>(spare_descriptors() / 2, 1, rules_.threads) : 1);
    const auto list_run = [&](std::span<Directory*> run) {
      for (Directory* directory : run) list(*directory, is_shared_out ? 1 : rules_.threads);
    };
    for_each_run(directories, directories_in_a_run, threads, [&] { return list_run; });
  }

  void list(Directory& directory, unsigned threads) const {
    try {
      read(directory);
    } catch (const Error& error) {
      directory.problem = error;
    }
    parallel_sort(std::span(directory.files), threads);
    std::ranges::sort(directory.below, {}, &Directory::prefix);
  }

  void read(Directory& directory) const {
    const Owned<DIR, closedir> stream(opendir(root_.locate(directory.prefix + ".").c_str()));
    struct stat status {};
    if (!stream || fstat(dirfd(stream.get()), &status) != 0) throw system_error("cannot list the directory");
    directory.id = id_of(status);
    if (rules_.follow_links) refuse_loop(directory);
    find_places(directory);

    for (;;) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr && errno != 0) throw system_error("cannot list the directory");
      if (entry == nullptr) return;
      const std::string_view base = entry->d_name;
      if (base == "." || base == ".." || std::ranges::count(directory.reached, base, &Place::second) > 0) continue;
      std::string name = directory.prefix + entry->d_name;
      if (excluded(name, entry->d_name)) continue;
      if (is_directory(stream.get(), *entry)) {
        directory.below.push_back({name + '/', &directory});
      } else {
        directory.files.push_back(std::move(name));
      }
    }
  }

  static void refuse_loop(const Directory& directory) {
    for (const Directory* above = directory.above; above != nullptr; above = above->above) {
      if (above->id == directory.id) throw InputError("it is a link to a directory that holds it, which makes a loop");
    }
  }

  void find_places(Directory& directory) const {
    for (const Place& place : rules_.left_out) {
      if (place.first != directory.id || excluded(directory.prefix + place.second, place.second.c_str())) continue;
      directory.reached.push_back(&place);
    }
  }

  // In bytewise order, but for a directory with a problem, whose name lacks its slash.
  void gather(Directory& directory, Tree& tree) {
    for (const Place* place : directory.reached) tree.reached.insert(*place);
    if (directory.problem) {
      tree.entries.push_back({tidy_name(directory.prefix), directory.problem->what()});
      met_problem_ = true;
    }

    auto next = directory.below.begin();
    for (std::string& file : directory.files) {
      while (next != directory.below.end() && next->prefix < file) gather(*next++, tree);
      tree.entries.push_back({std::move(file)});
    }
    while (next != directory.below.end()) gather(*next++, tree);
    directory = {};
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
  bool met_problem_ = false;
};

}  // namespace

Tree walk_tree(const Root& root, const TreeRules& rules) { return Walker(root, rules).walk(); }

}  // namespace pqsign
