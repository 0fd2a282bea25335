#include "engine/jobs/files/input_file.h"

#include <algorithm>

#include "engine/core/base/pipeline.h"
#include "formats/lists/names.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t files_in_a_run = 512;

Hint why_missing(const std::string& path) {
  if (trimmed(path) != path) return "a name is taken exactly, and this one begins or ends with white space";
  if (!is_utf8(path)) return "this name is not UTF-8; save the list as UTF-8";
  if (std::ranges::all_of(path, [](unsigned char c) { return c < 0x80; }))
    return "check the path; a listed one starts at {--tree} or {-C}, or else at the working directory";
  return "names are compared byte for byte, and macOS may spell an accent with other bytes";
}

// One for each thread.
class Examiner {
 public:
  Examiner(const Root& root, ExamineRules rules) : root_(root), rules_(rules) {}

  void operator()(std::span<InputFile> files) {
    for (InputFile& file : files) {
      if (file.is_pipe || file.was_read || file.failure()) continue;
      if (std::optional<Problem> problem = examine(file)) {
        file.detail().problem = problem->reason;
        file.detail().hint = rules_.in_tree ? problem->in_tree : problem->otherwise;
      }
    }
  }

 private:
  struct Problem {
    const char* reason;
    Hint in_tree;
    Hint otherwise;
  };

  std::optional<Problem> examine(InputFile& file) {
    if (rules_.confined && !directory_is_inside(file.path)) {
      return Problem{"a link on its path leads outside the root",
                     "follow the link with {--follow-links}, or leave it out with {--exclude}",
                     "{--follow-links} follows such links, in signing and in verifying"};
    }
    const std::string path = root_.locate(file.path);
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) {
      file.error = errno;
      return std::nullopt;
    }
    if (S_ISLNK(status.st_mode)) {
      if (stat(path.c_str(), &status) != 0) {
        if (rules_.in_tree)
          return Problem{"it is a link to nothing", "mend the link, or leave it out with {--exclude}"};
        file.error = errno;
        return std::nullopt;
      }
      if (rules_.confined && !root_.contains(real_path(path).value_or(""))) {
        return Problem{"it is a link that leads outside the root",
                       "follow the link with {--follow-links}, or leave it out with {--exclude}",
                       "{--follow-links} follows such links, in signing and in verifying"};
      }
      if (S_ISDIR(status.st_mode)) {
        return Problem{"it is a link to a directory",
                       "enter the directory with {--follow-links}, or leave it out with {--exclude}",
                       "{--tree} takes every file below a directory"};
      }
    }
    file.stamp = stamp_of(status);
    if (S_ISDIR(status.st_mode)) return Problem{"it is a directory", {}, "{--tree} takes every file below a directory"};
    file.is_pipe = rules_.may_be_pipe && !S_ISREG(status.st_mode);
    if (file.is_pipe || S_ISREG(status.st_mode)) return std::nullopt;
    return Problem{"it is not a regular file", "leave it out with {--exclude}"};
  }

  // A name that is itself outside the root is refused by whoever would store it.
  bool directory_is_inside(const std::string& path) {
    if (directory_part(path) != directory_) {
      directory_ = directory_part(path);
      inside_ = stays_below_root(root_.canonical_name(path)) || !stays_below_root(root_.stored_name(path));
    }
    return inside_;
  }

  const Root& root_;
  const ExamineRules rules_;
  std::string directory_;
  bool inside_ = true;
};

}  // namespace

std::optional<std::string_view> InputFile::key_id() const {
  return details && details->key_id ? std::optional<std::string_view>(*details->key_id) : std::nullopt;
}

std::optional<ByteView> InputFile::context() const {
  return details && details->context ? std::optional<ByteView>(*details->context) : std::nullopt;
}

bool InputFile::is_missing() const { return error == ENOENT || error == ENOTDIR; }

std::optional<Failure> InputFile::failure() const {
  if (details && !details->problem.empty()) return Failure{Status::Error, details->problem, details->hint};
  if (error == 0) return std::nullopt;
  if (!is_missing()) return Failure::of(system_error("cannot read it", error));
  const bool list_knows_why = details && !details->hint.empty();
  return Failure{Status::Missing, "the file is missing", list_knows_why ? details->hint : why_missing(path)};
}

void examine(Job& job, const Root& root, std::span<InputFile> files, ExamineRules rules) {
  for_each_run(files, files_in_a_run, job.devices().threads(), [&] { return Examiner(root, rules); });
  for (const InputFile& file : files) {
    const bool lacks_identity = file.is_missing() || (file.named && !file.path.empty() && file.failure());
    if (lacks_identity) job.plan().add_listed_item(root.locate(file.path));
    job.plan().add_item(file.stamp, file.path);
  }
  job.plan().refuse_clashes();
}

void examine_alone(const Root& root, std::span<InputFile> files, ExamineRules rules) { Examiner(root, rules)(files); }

// The first such file ends the job, and the others are named too.
void confirm_unchanged(Job& job, const Root& root, std::span<const InputFile> files) {
  std::mutex mutex;
  std::map<const InputFile*, Error> changes;
  const auto confirm = [&](std::span<const InputFile> run) {
    for (const InputFile& file : run) {
      try {
        if (file.was_read && !file.is_pipe) confirm_still(file.stamp, root.locate(file.path), file.path);
      } catch (const Error& change) {
        const std::lock_guard lock(mutex);
        changes.emplace(&file, change);
      }
    }
  };
  const Job::Timer timer(job, Stage::Read);
  for_each_run(files, files_in_a_run, job.devices().threads(), [&] { return confirm; });
  if (changes.empty()) return;

  const auto first = changes.extract(changes.begin());
  for (const auto& [file, change] : changes) job.environment().listener.warning(change.what(), {});
  throw Error(first.mapped());
}

}  // namespace pqsign
