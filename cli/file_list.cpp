#include "cli/file_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "cli/log.h"
#include "engine/core/pipeline.h"
#include "formats/lists/names.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// One for each thread.
class Examiner {
 public:
  Examiner(const Root& root, const JobOptions& options, bool confined)
      : root_(root), options_(options), confined_(confined) {}

  void operator()(std::span<InputFile> files) {
    for (InputFile& file : files) {
      if (file.failure()) continue;
      const std::string problem = examine(file);
      if (!problem.empty()) file.detail().problem = problem;
    }
  }

 private:
  std::string examine(InputFile& file) {
    const bool alone = file.line == 0 && !confined_ && options_.files.size() == 1;
    file.is_pipe = alone && file.path == "-";
    if (file.is_pipe) return {};
    const std::string path = root_.locate(file.path);
    const std::string advice = options_.tree ? "; leave it out with --exclude" : "";
    if (confined_ && !directory_is_inside(path)) return "a link on its path leads outside the root" + advice;

    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) {
      file.error = errno;
      return {};
    }
    if (S_ISLNK(status.st_mode)) {
      if (confined_ && !root_.contains(resolved_path(path))) return "it is a link that leads outside the root" + advice;
      if (stat(path.c_str(), &status) != 0) {
        if (options_.tree) return "it is a link to nothing" + advice;
        file.error = errno;
        return {};
      }
      if (S_ISDIR(status.st_mode)) return "it is a link to a directory" + advice;
    }
    file.id = FileId(status);
    file.size = status.st_size;
    file.modified = modification_time(status);
    if (S_ISREG(status.st_mode)) return {};
    if (S_ISDIR(status.st_mode)) return "it is a directory; --tree takes every file below one";
    file.is_pipe = alone && options_.output;
    return file.is_pipe ? "" : "it is not a regular file" + advice;
  }

  bool directory_is_inside(const std::string& path) {
    const std::string_view directory = std::string_view(path).substr(0, path.rfind('/') + 1);
    if (directory != directory_) {
      directory_ = directory;
      inside_ = root_.contains(resolved_path(*directory_ + "."));
    }
    return inside_;
  }

  const Root& root_;
  const JobOptions& options_;
  bool confined_;
  std::optional<std::string> directory_;
  bool inside_ = false;
};

bool same_details(const InputFile& a, const InputFile& b) {
  if (!a.details || !b.details) return !a.details && !b.details;
  const auto fields = [](const ListedDetails& d) { return std::tie(d.digests, d.id, d.key_id, d.context, d.problem); };
  return fields(*a.details) == fields(*b.details);
}

// Two entries for one file would make two signatures with one name.
void drop_repeats(FileList& list) {
  std::map<std::string, size_t> first_with_name;  // not a hash table, which chosen names could fill in one place
  size_t kept = 0;
  for (InputFile& file : list.files) {
    const auto [first, is_new] = first_with_name.emplace(list.root.stored_name(file.path), kept);
    if (!is_new && !file.path.empty()) {
      if (same_details(list.files[first->second], file)) {
        log::warning(fmt::format("{} is listed again{}, and is taken once", file.path,
                                 file.line != 0 ? fmt::format(" on line {}", file.line) : ""));
        continue;
      }
      file.detail().problem =
          fmt::format("line {} lists the same file, with other details", list.files[first->second].line);
    }
    if (&list.files[kept++] != &file) list.files[kept - 1] = std::move(file);
  }
  list.files.resize(kept);
}

std::vector<InputFile> read_manifest(const JobOptions& options) {
  SecretBytes text = File::open_input(*options.batch).read_all(largest_manifest);
  std::vector<ListedFile> listed =
      concerning(input_name(*options.batch), [&] { return parse_manifest(std::move(text), options.manifest_format); });
  std::vector<InputFile> files;
  files.reserve(listed.size());
  for (ListedFile& file : listed) files.push_back({std::move(file)});
  return files;
}

}  // namespace

Root::Root(const JobOptions& options) {
  const std::string given = options.tree.value_or(options.root.value_or("."));
  const auto status = status_of(given);
  if (!status || !S_ISDIR(status->st_mode)) {
    throw system_error("cannot use the directory " + given, status ? ENOTDIR : errno);
  }
  if (given != ".") prefix_ = std::filesystem::path(given) / "";
  resolved_ = std::filesystem::path(resolved_path(given)) / "";
}

std::string Root::locate(const std::string& path) const { return path.starts_with('/') ? path : prefix_ + path; }

std::string Root::stored_name(std::string_view path) const {
  std::string name = tidy_name(path);
  for (const std::string& start : {std::cref(resolved_), std::cref(prefix_)}) {
    if (start.starts_with('/') && name.starts_with(start)) return name.substr(start.size());
  }
  return name;
}

bool Root::contains(const std::string& resolved) const { return (resolved + '/').starts_with(resolved_); }

std::optional<Failure> InputFile::failure() const {
  if (details && !details->problem.empty()) return Failure{Status::Error, details->problem};
  if (error == 0) return std::nullopt;
  const Error cause = system_error("cannot read it", error);
  if (error != ENOENT && error != ENOTDIR) return Failure::of(cause);
  const bool ascii = std::ranges::all_of(path, [](unsigned char c) { return c < 0x80; });
  const char* doubt = trimmed(path) != path ? "a name is taken exactly, and this one begins or ends with white space"
                      : !is_utf8(path)      ? "this name is not UTF-8; save the list as UTF-8"
                      : !ascii ? "names are compared byte for byte, and macOS may spell an accent with other bytes"
                               : "";
  return Failure{Status::Missing, "the file is missing", *doubt != '\0' ? Hint(doubt) : cause.hint()};
}

int64_t modification_time(const struct stat& status) {
  return static_cast<int64_t>(static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 + status.st_mtim.tv_nsec);
}

FileList FileList::gather(Job& job) {
  const JobOptions& options = job.options();
  FileList list{Root(options)};
  if (options.tree && options.files.empty()) {
    list.files = walk_tree(job, list.root);
  } else {
    if (options.batch) list.files = read_manifest(options);
    for (const std::string& path : options.files) list.files.push_back({{path}});
    drop_repeats(list);
  }
  // A tree that is only compared with a signed list is examined as that list's files are, not twice.
  const bool compared =
      options.tree && options.files.empty() && (options.add || (!job.signing() && (options.bundle || options.sums)));
  if (!compared) list.examine(job, options.tree.has_value());
  if (options.shard) {
    if (!list.files.empty()) job.allow_empty();
    std::vector<InputFile> all = std::exchange(list.files, {});
    for (size_t i = 0; i < all.size(); ++i) {
      (options.shard->takes(i) ? list.files : list.other_shards).push_back(std::move(all[i]));
    }
  }
  return list;
}

void FileList::examine(Job& job, bool confined) {
  for_each_run(std::span(files), 512, job.devices().threads(), [&] { return Examiner(root, job.options(), confined); });
  for (const InputFile& file : files) job.guard().add_item(file.id, file.path);
  job.guard().enforce();
}

}  // namespace pqsign
