#include "engine/jobs/bundles/release.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/memory/large_vector.h"
#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/files/file_source.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

class DigestChecker {
 public:
  DigestChecker(Job& job, const Root& root, const Vouchers& vouchers)
      : job_(job), vouchers_(vouchers), reader_(job, root) {}

  void operator()(std::span<const InputFile> files, const Devices::Device& /*device*/, Page& page) {
    tasks_.resize(files.size());
    size_t count = 0;
    for (const InputFile& file : files) {
      if (file.was_read) continue;
      FileTask& task = tasks_[count++];
      task.reset(file);
      if (file.signed_digest != nullptr) task.ask_for(*file.signed_digest->algorithm);
    }
    const std::span<FileTask> tasks = std::span(tasks_).first(count);
    reader_.read(tasks);

    auto task = tasks.begin();
    for (const InputFile& file : files) {
      if (task != tasks.end() && task->file == &file) {
        report(*task++, page);
      } else {
        job_.ledger().passed(page, file.label(), vouchers_.of(file.path).front(),
                             file.stamp.size);  // it was read early, and matched
      }
    }
  }

 private:
  void report(const FileTask& task, Page& page) const {
    const InputFile& file = *task.file;
    if (task.failure) return job_.failed(page, file.label(), *task.failure);
    if (file.signed_digest != nullptr && task.digests.front() != *file.signed_digest) {
      return job_.failed(page, file.label(), digest_mismatch(*file.signed_digest->algorithm));
    }
    job_.ledger().passed(page, file.label(), vouchers_.of(file.path).front(), task.bytes);
  }

  Job& job_;
  const Vouchers& vouchers_;
  FileReader reader_;
  std::vector<FileTask> tasks_;
};

// What is left of a file's name however a download renamed it: hosts replace spaces and special characters, and
// browsers add " (1)".
std::string likeness_of(std::string_view path) {
  std::string likeness;
  bool in_brackets = false;
  for (const unsigned char c : last_part(path)) {
    if (c == '(' || c == ')') in_brackets = c == '(';
    const bool numbers_a_copy = in_brackets && std::isdigit(c) != 0;
    if (std::isalnum(c) != 0 && !numbers_a_copy) likeness += static_cast<char>(std::tolower(c));
  }
  return likeness;
}

void add_digest(InputFile& to, const Digest& digest, bool untagged) {
  if (to.signed_digest != nullptr && *to.signed_digest == digest) return;

  // Of two different digests of one kind, one fails. More would only have the file hashed again.
  ListedDetails& details = to.detail();
  const auto same_kind = std::ranges::count(details.digests, digest.algorithm, &Digest::algorithm);
  if (same_kind > 1 || std::ranges::count(details.digests, digest) > 0) return;
  details.digests.push_back(digest);
  details.untagged = details.untagged || untagged;
}

void add_digests(InputFile& to, const InputFile& from) {
  if (from.signed_digest != nullptr) add_digest(to, *from.signed_digest, false);
  if (!from.details) return;
  for (const Digest& digest : from.details->digests) add_digest(to, digest, from.details->untagged);
}

const DigestAlgorithm& first_digest_of(const InputFile& file) {
  return *(file.signed_digest != nullptr ? *file.signed_digest : file.details->digests.front()).algorithm;
}

// The files that a signed text lists, in its order, and by name.
class Listing {
 public:
  Listing(const Root& root, std::vector<InputFile>& files, const std::string& source) : root_(root) {
    for (InputFile& file : files) {
      std::optional<std::string> tidied = is_tidy(file.path) ? std::nullopt : std::optional(tidy_name(file.path));
      if (!stays_below_root(tidied ? *tidied : file.path)) {
        throw InputError(fmt::format("{}: the name '{}' is absolute or leads outside the root", source, file.path));
      }
      if (tidied) file.path = std::move(*tidied);
    }
    index(files);
    if (std::ranges::adjacent_find(by_name_, std::greater_equal(), &InputFile::path) == by_name_.end()) return;
    merge_repeated(files);
  }

  // The names in a tree are themselves what was signed. One that the user gave may be spelled in any way.
  InputFile* find(const InputFile& given) {
    if (!given.named) return with_name(given.path);
    if (InputFile* listed = with_name(root_.stored_name(given.path))) return listed;
    if (by_canonical_name_.empty()) {
      for (InputFile* listed : by_name_) by_canonical_name_.emplace(root_.canonical_name(listed->path), listed);
    }
    const auto found = by_canonical_name_.find(root_.canonical_name(given.path));
    return found == by_canonical_name_.end() ? nullptr : found->second;
  }

  // The first listed name that is like this one, or else nothing.
  std::string resembling(std::string_view path) {
    if (by_likeness_.empty()) {
      for (const InputFile* listed : by_name_) by_likeness_.emplace(likeness_of(listed->path), listed);
    }
    const auto found = by_likeness_.find(likeness_of(path));
    return found == by_likeness_.end() || found->first.empty() ? "" : found->second->path;
  }

 private:
  void index(std::vector<InputFile>& files) {
    by_name_.clear();
    for (InputFile& file : files) by_name_.push_back(&file);
  }

  // It also sorts the names.
  void merge_repeated(std::vector<InputFile>& files) {
    std::ranges::stable_sort(by_name_, {}, &InputFile::path);
    InputFile* first = by_name_.front();
    for (InputFile* file : std::span(by_name_).subspan(1)) {
      if (file->path != first->path) {
        first = file;
      } else {
        add_digests(*first, *file);
        file->path.clear();
      }
    }

    if (std::erase_if(files, [](const InputFile& file) { return file.path.empty(); }) == 0) return;
    index(files);
    std::ranges::sort(by_name_, {}, &InputFile::path);
  }

  // A tree asks for its names in their order.
  InputFile* with_name(const std::string& name) {
    if (next_ < by_name_.size() && by_name_[next_]->path == name) return by_name_[next_++];
    next_ = std::ranges::lower_bound(by_name_, name, {}, &InputFile::path) - by_name_.begin();
    return next_ < by_name_.size() && by_name_[next_]->path == name ? by_name_[next_++] : nullptr;
  }

  const Root& root_;
  std::vector<InputFile*> by_name_;
  size_t next_ = 0;
  std::map<std::string, InputFile*> by_canonical_name_;
  std::map<std::string, const InputFile*> by_likeness_;
};

class ReleaseCheck {
 public:
  ReleaseCheck(Job& job, const FileList& given, const ReleaseRules& rules, std::string source)
      : job_(job), given_(given), rules_(rules), source_(std::move(source)) {}

  void run(Release& release) {
    std::vector<ListedFile> unusable;
    reserve_large(files_, release.listed.size() + release.subjects.size());
    for (ListedFile& file : std::exchange(release.listed, {})) {
      if (file.details->problem.empty()) {
        files_.push_back({std::move(file)});
      } else {
        unusable.push_back(std::move(file));
      }
    }
    for (SignedFile& subject : release.subjects) {
      InputFile& file = files_.emplace_back(InputFile{{std::move(subject.name)}});
      file.signed_digest = &subject.digest;
      if (!subject.other_digests.empty()) file.detail().digests = std::move(subject.other_digests);
    }
    match_given_files(release.early, release.vouchers);
    examine(job_, given_.root, files_, {.confined = !rules_.follow_links});
    job_.plan().await_listed_items(false);

    job_.begin();
    for (const ListedFile& line : unusable) {
      job_.ledger().fail_now({source_, line.line}, {Status::Error, line.details->problem, line.details->hint});
    }
    report_uncheckable(release.uncheckable);
    if (rules_.allowances.missing) excuse_missing_files();
    const LaneUse lanes =
        LaneUse::for_digest(job_, files_.empty() ? parallelhash256() : first_digest_of(files_.front()));
    drive_files(job_, given_.root, files_, lanes, [&] { return DigestChecker(job_, given_.root, release.vouchers); });
    for (const auto& [file, resembling] : unlisted_) report_unlisted(*file, resembling);
  }

 private:
  // A manifest that picks the files may list digests of its own, which must match too.
  void match_given_files(std::span<const EarlyDigests::Found> early, const Vouchers& vouchers) {
    Listing listing(given_.root, files_, source_);
    for (const InputFile& given : given_.files) {
      InputFile* listed = given.named && given.failure() ? nullptr : listing.find(given);
      if (listed == nullptr) {
        unlisted_.emplace_back(&given, given.named ? listing.resembling(given.path) : "");
      } else if (given.named) {
        listed->named = true;
        listed->was_read = false;
        add_digests(*listed, given);
        vouchers.hold_to_entry(given, *listed);
      } else if (!early.empty()) {
        take_if_matching(early[&given - given_.files.data()], *listed);
      }
    }
    if (rules_.only_given) std::erase_if(files_, [](const InputFile& file) { return !file.named; });
  }

  static void take_if_matching(const EarlyDigests::Found& found, InputFile& file) {
    if (file.details || file.signed_digest == nullptr || found.digest != *file.signed_digest) return;
    file.stamp = found.stamp;
    file.was_read = true;
  }

  // If a file has such a name, the text seems to vouch for it, and does not.
  void report_uncheckable(const std::vector<std::string>& names) {
    size_t files = 0;
    for (const std::string& name : names) {
      const bool is_wanted = !rules_.only_given && !name.empty() && stays_below_root(tidy_name(name));
      const auto status = is_wanted ? status_of(given_.root.locate(name)) : std::nullopt;
      if (!status || !S_ISREG(status->st_mode)) continue;
      ++files;
      job_.ledger().fail_now({name},
                             {Status::Error, source_ + " lists it without a SHA-2 digest, so it cannot be checked"});
    }
    job_.ledger().pass_over(names.size() - files, "subject", "with no file's name or digest");
  }

  void excuse_missing_files() {
    for (const InputFile& file : files_) {
      if (file.is_missing()) job_.ledger().excuse(Status::Missing, file.path, file.named);
    }
    std::erase_if(files_, [](const InputFile& file) { return file.is_missing(); });
  }

  void report_unlisted(const InputFile& file, const std::string& resembling) {
    Ledger& ledger = job_.ledger();
    if (file.named && file.failure())
      return ledger.fail_now(file.label(), *file.failure());  // a bad line of a manifest
    if (rules_.allowances.extra && !file.named) return ledger.excuse(Status::Extra, file.path, false);
    Failure extra{Status::Extra, "the file is extra: it is not listed in " + source_};
    if (rules_.allowances.extra) extra.hint = "{--allow-extra} excuses what a tree holds, and no file that is named";
    if (!resembling.empty()) {
      extra = {Status::Extra, fmt::format("{}, which lists '{}'", extra.reason, resembling),
               "give the file under its listed name, with {-C} for the directory where that starts"};
    }
    ledger.fail_now({file.path}, extra);
  }

  Job& job_;
  const FileList& given_;
  const ReleaseRules& rules_;
  const std::string source_;
  std::vector<InputFile> files_;
  std::vector<std::pair<const InputFile*, std::string>> unlisted_;  // each with the listed name that it resembles
};

}  // namespace

bool begin_with_signed_text(Job& job, const std::string& path) {
  job.begin();
  if (!is_absent(path)) return true;
  job.ledger().fail_now({path}, {Status::Missing, "the file is missing"});
  return false;
}

void check_release(Job& job, Release release, const FileList& given, const ReleaseRules& rules) {
  ReleaseCheck(job, given, rules, release.source).run(release);
}

}  // namespace pqsign
