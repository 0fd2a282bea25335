#include "cli/release.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/drivers.h"
#include "cli/file_hasher.h"
#include "formats/lists/names.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

class DigestChecker {
 public:
  DigestChecker(Job& job, const Root& root, const Mode& mode, std::string_view key_id)
      : job_(job), key_id_(key_id), hasher_(job, root, mode) {}

  void operator()(std::span<const InputFile> files, const Devices::Device& /*device*/, Results& results) {
    tasks_.resize(files.size());
    for (size_t i = 0; i < files.size(); ++i) tasks_[i].reset(files[i]);
    hasher_.hash(tasks_);
    for (const FileTask& task : tasks_) {
      results.bytes += task.bytes;
      if (task.failure) {
        job_.failed(results, task.file->label(), *task.failure);
      } else {
        job_.passed(results, task.file->label(), key_id_);
      }
    }
  }

 private:
  Job& job_;
  std::string_view key_id_;
  FileHasher hasher_;
  std::vector<FileTask> tasks_;
};

// Tidies the names, and returns them sorted.
std::vector<std::string_view> safe_names(std::vector<ListedFile>& listed, const std::string& source) {
  std::vector<std::string_view> names;
  for (ListedFile& file : listed) {
    if (!file.details->problem.empty()) continue;
    std::string name = tidy_name(file.path);
    if (!stays_below_root(name)) {
      throw RequestError(fmt::format("{}: the name '{}' is absolute or leads outside the root", source, file.path));
    }
    names.push_back(file.path = std::move(name));
  }
  std::ranges::sort(names);
  if (const auto repeated = std::ranges::adjacent_find(names); repeated != names.end()) {
    throw RequestError(fmt::format("{}: the name '{}' is repeated", source, *repeated));
  }
  return names;
}

bool is_missing(const InputFile& file) { return file.failure().value_or(Failure{}).status == Status::Missing; }

}  // namespace

void check_release(Job& job, const Mode& mode, const std::string& source, std::vector<ListedFile> listed,
                   const FileList& given, bool only_given, std::string_view key_id) {
  const JobOptions& options = job.options();
  std::vector<const InputFile*> extra;
  std::vector<std::string> wanted;
  {
    const std::vector<std::string_view> names = safe_names(listed, source);
    for (const InputFile& file : given.files) {
      std::string name = given.root.stored_name(file.path);
      if (!std::ranges::binary_search(names, std::string_view(name))) extra.push_back(&file);
      if (only_given) wanted.push_back(std::move(name));
    }
    std::ranges::sort(wanted);
  }

  FileList checked{given.root};
  for (ListedFile& file : listed) {
    if (!file.details->problem.empty()) {
      job.fail_now({source, file.line}, {Status::Error, file.details->problem});
    } else if (!only_given || std::ranges::binary_search(wanted, file.path)) {
      checked.files.push_back({std::move(file)});
    }
  }
  listed = std::vector<ListedFile>();
  checked.examine(job, true);
  if (const size_t ignored = options.ignore_missing ? std::erase_if(checked.files, is_missing) : 0; ignored > 0) {
    job.add_to_summary(fmt::format("; ignored {}", counted(ignored, "missing file")));
  }
  drive_files(job, checked.files, false, [&] { return DigestChecker(job, given.root, mode, key_id); });

  for (const InputFile* file : extra) {
    if (file->path.empty()) {
      job.fail_now(file->label(), *file->failure());  // a line of the manifest that could not be read
    } else if (!options.allow_extra) {
      job.fail_now({file->path}, {Status::Extra, fmt::format("the file is extra: it is not listed in {}", source)});
    }
  }
}

std::multimap<std::string, std::string> parse_pairs(const std::vector<std::string>& pairs, std::string_view option) {
  std::multimap<std::string, std::string> parsed;
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos || !is_utf8(pair)) {
      throw RequestError(fmt::format("{} takes KEY=VALUE in UTF-8, not '{}'", option, pair));
    }
    parsed.emplace(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return parsed;
}

}  // namespace pqsign
