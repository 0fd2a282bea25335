#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "cli/file_list.h"
#include "engine/core/owned.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

class Walker {
 public:
  Walker(Job& job, const Root& root) : root_(root) {
    const JobOptions& options = job.options();
    for (const std::string& glob : options.excludes) globs_.push_back(tidy_name(glob));
    for (const std::string& output : job.guard().output_paths()) {
      own_names_.insert({root.stored_name(output), root.stored_name(PendingFile::temporary_path(output))});
    }
    const OptionalText sums_signature = options.sums ? OptionalText(*options.sums + ".sig") : std::nullopt;
    for (const OptionalText& own : {options.signature_dir, options.signatures, options.bundle, options.sums,
                                    options.output ? options.output : sums_signature}) {
      if (own) own_names_.insert(root.stored_name(resolved_path(*own)));
    }
  }

  std::vector<InputFile> walk() {
    for (directories_ = {""}; !directories_.empty();) {
      const std::string directory = std::move(directories_.back());
      directories_.pop_back();
      if (const int error = list(directory); error != 0) {
        const Error cause = system_error("cannot list the directory", error);
        if (directory.empty()) throw system_error("cannot list " + root_.locate("."), error);
        files_.push_back({{tidy_name(directory)}});
        files_.back().detail().problem = std::string(cause.what()) + "; leave it out with --exclude";
      }
    }
    std::ranges::sort(files_, {}, &InputFile::path);
    return std::move(files_);
  }

 private:
  // `directory` is empty, or ends in a slash. Returns an errno.
  int list(const std::string& directory) {
    const Owned<DIR, closedir> stream(opendir(root_.locate(directory + ".").c_str()));
    if (!stream) return errno;
    for (;;) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) return errno;
      const std::string_view base = entry->d_name;
      std::string name = directory + entry->d_name;
      if (base == "." || base == ".." || own_names_.contains(name) || excluded(name, entry->d_name)) continue;
      struct stat status {};
      const bool is_directory =
          entry->d_type == DT_DIR ||
          (entry->d_type == DT_UNKNOWN &&
           fstatat(dirfd(stream.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode));
      if (is_directory) {
        directories_.push_back(name + '/');
      } else {
        files_.push_back({{std::move(name)}});
      }
    }
  }

  // A glob that begins with a slash matches from the root only.
  bool excluded(const std::string& name, const char* base) const {
    return std::ranges::any_of(globs_, [&](const std::string& glob) {
      if (glob.starts_with('/')) return fnmatch(glob.c_str() + 1, name.c_str(), 0) == 0;
      return fnmatch(glob.c_str(), name.c_str(), 0) == 0 || fnmatch(glob.c_str(), base, 0) == 0;
    });
  }

  const Root& root_;
  std::vector<std::string> globs_;
  std::set<std::string> own_names_;
  std::vector<std::string> directories_;
  std::vector<InputFile> files_;
};

// Drops X.sig where X is an item and, in signing, the temporary file of X.sig. X sorts before X.sig.
void drop_signatures(std::vector<InputFile>& files, bool signing) {
  std::vector<InputFile> items;
  for (InputFile& file : files) {
    const std::string_view stem = std::string_view(file.path).substr(0, file.path.size() - 4);
    const auto name = [](const InputFile& item) { return std::string_view(item.path); };
    if (!file.path.ends_with(".sig") || !std::ranges::binary_search(items, stem, {}, name))
      items.push_back(std::move(file));
  }
  files = std::move(items);
  const auto may_be_temporary = [](const InputFile& file) { return file.path.find(".pqsign-") != std::string::npos; };
  if (!signing || std::ranges::none_of(files, may_be_temporary)) return;
  std::unordered_set<std::string> temporaries;
  for (const InputFile& file : files) temporaries.insert(PendingFile::temporary_path(file.path + ".sig"));
  std::erase_if(files, [&](const InputFile& file) { return temporaries.contains(file.path); });
}

}  // namespace

std::vector<InputFile> walk_tree(Job& job, const Root& root) {
  const JobOptions& options = job.options();
  std::vector<InputFile> files = Walker(job, root).walk();
  const bool elsewhere = options.signature_dir && resolved_path(*options.signature_dir) != resolved_path(*options.tree);
  if (!options.bundle && !options.sums && !options.signatures && !elsewhere) drop_signatures(files, job.signing());
  return files;
}

}  // namespace pqsign
