// The files that a job works on. The whole list is known before any is read, so that no output can land on one.
#pragma once

#include "cli/job.h"

namespace pqsign {

// The directory where relative paths and stored names start.
class Root {
 public:
  explicit Root(const JobOptions& options);

  // A path that works from the working directory.
  std::string locate(const std::string& path) const;

  // Tidy, and relative unless the path lies outside the root.
  std::string stored_name(std::string_view path) const;

  // Whether a resolved path is the root or lies below it.
  bool contains(const std::string& resolved) const;

 private:
  std::string prefix_;
  std::string resolved_;  // with a slash at its end
};

struct InputFile : ListedFile {
  FileId id;
  uint64_t size = 0;
  int64_t modified = 0;  // in nanoseconds
  int error = 0;         // why it cannot be examined
  bool is_pipe = false;  // or standard input

  Label label() const { return {path, line, details ? std::string_view(details->id) : ""}; }

  // Why it cannot be read, as far as is known without trying.
  std::optional<Failure> failure() const;
};

int64_t modification_time(const struct stat& status);

struct FileList {
  Root root;
  std::vector<InputFile> files;
  std::vector<InputFile> other_shards;

  // FILE..., --batch or --tree, less repeats, examined and made known to the guard.
  static FileList gather(Job& job);

  // Fills in what the file system says of each file. If `confined`, one that leads outside the root gets a problem.
  void examine(Job& job, bool confined);
};

// The sorted names of everything but directories below --tree, less --exclude and the job's own files.
std::vector<InputFile> walk_tree(Job& job, const Root& root);

}  // namespace pqsign
