#include "engine/io/rotated_logs.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

#include "formats/text/text.h"

namespace pqsign {
namespace {

std::string identity_at(int directory, const char* path, int flags) {
  struct statx status {};
  if (statx(directory, path, flags, STATX_INO | STATX_BTIME, &status) != 0) return "";
  if ((status.stx_mask & STATX_BTIME) == 0) return std::to_string(status.stx_ino);
  return fmt::format("{} {} {}", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

std::pair<time_t, long> birth_of(const std::string& path) {
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &status) != 0 || (status.stx_mask & STATX_BTIME) == 0) return {};
  return {status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
}

// Whether the times show that `one` was the live log before `other`. The last write alone does not, since a writer may
// linger on the older log. A compressed log is born when it is compressed, and renaming counts as a change.
bool was_live_before(const ListedLog& one, const ListedLog& other) {
  if (one.stamp.modified >= other.stamp.modified) return false;
  const auto has_own_birth = [](const ListedLog& log) {
    return log.packing == ListedLog::Packing::None && log.born.first != 0;
  };
  if (has_own_birth(one) && has_own_birth(other) && one.born != other.born) return one.born < other.born;
  return one.stamp.changed <= other.stamp.modified && one.stamp.changed < other.stamp.changed;
}

// While a log is being compressed it is there twice. The packed one is whole once it has been given the plain one's
// time, and the plain one may then be shredded. A plain one of another time is an older log that someone has unpacked.
bool is_better_copy(const ListedLog& one, const ListedLog& other) {
  const auto supersedes = [](const ListedLog& packed, const ListedLog& plain) {
    if (packed.packing != ListedLog::Packing::Gzip || packed.stamp.modified >= packed.stamp.changed) return false;
    return packed.stamp.changed <= plain.stamp.modified ||
           (packed.stamp.modified < packed.born && packed.stamp.modified != plain.stamp.modified);
  };
  return one.packing < other.packing ? !supersedes(other, one) : supersedes(one, other);
}

std::string_view without_packing(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".xz", ".zst", ".bz2", ".lz4", ".lzo", ".Z", ".zip"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

std::optional<ListedLog> listed_log(const std::string& path) {
  const auto status = status_of(path);
  if (!status || !S_ISREG(status->st_mode)) return std::nullopt;
  using Packing = ListedLog::Packing;
  const bool is_packed = without_packing(path) != path;
  return ListedLog{path, stamp_of(*status), identity_at(AT_FDCWD, path.c_str(), 0),
                   path.ends_with(".gz") ? Packing::Gzip
                   : is_packed           ? Packing::Unreadable
                                         : Packing::None,
                   birth_of(path)};
}

void list_logs(std::string directory, std::string_view but, std::vector<ListedLog>& logs) {
  if (!directory.empty() && !directory.ends_with('/')) directory += '/';
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(directory.empty() ? "." : directory, failed), end; entry != end;
       entry.increment(failed)) {
    const std::string name = entry->path().filename();
    if (name == but || name.ends_with(".seal")) continue;
    if (std::optional<ListedLog> log = listed_log(directory + name)) logs.push_back(std::move(*log));
  }
  if (failed && failed != std::errc::no_such_file_or_directory) {
    throw system_error("cannot list " + (directory.empty() ? "." : directory), failed.value());
  }
}

bool are_same_files(std::span<const ListedLog> some, std::span<const ListedLog> others) {
  return std::ranges::equal(some, others, [](const ListedLog& one, const ListedLog& other) {
    return one.path == other.path && one.identity == other.identity;
  });
}

// What rotation has put into a name. It sorts from the oldest log to the newest.
struct RotationTag {
  bool is_date = false;
  std::vector<int64_t> numbers;

  bool operator<(const RotationTag& other) const { return numbers < other.numbers; }
};

// Only a dot may come before a count, since worker-1.log is more likely another log than an old worker.log.
std::optional<RotationTag> parse_rotation_tag(std::string_view text) {
  constexpr size_t shortest_date = 6;
  constexpr size_t longest_number = 18;
  RotationTag tag;
  size_t digits = 0;
  for (std::string_view left = text; !left.empty();) {
    if (left.find_first_of(".-_:T") != 0) return std::nullopt;
    const std::string_view number = left.substr(1, left.find_first_not_of("0123456789", 1) - 1);
    if (number.empty() || number.size() > longest_number) return std::nullopt;
    tag.numbers.push_back(std::stoll(std::string(number)));
    digits += number.size();
    left.remove_prefix(1 + number.size());
  }
  tag.is_date = digits >= shortest_date;
  if (tag.is_date) return tag;
  if (tag.numbers.size() != 1 || !text.starts_with('.')) return std::nullopt;
  tag.numbers[0] = -tag.numbers[0];
  return tag;
}

std::optional<RotationTag> rotation_tag_of(std::string_view path, std::string_view log) {
  const std::string_view name = without_packing(last_part(path));
  if (name == log) return RotationTag{.numbers = {1}};  // compressed where it lay, and so newer than any
  if (name.starts_with(log)) return parse_rotation_tag(name.substr(log.size()));
  const std::string_view stem = log.substr(0, log.rfind('.'));
  const std::string_view extension = log.substr(stem.size());
  if (name.size() <= log.size() || !name.starts_with(stem) || !name.ends_with(extension)) return std::nullopt;
  return parse_rotation_tag(name.substr(stem.size(), name.size() - log.size()));
}

}  // namespace

std::string identity_of(const File& file) { return identity_at(file.descriptor(), "", AT_EMPTY_PATH); }

std::optional<RotationMark> RotationMark::parse(const std::string& text) {
  RotationMark mark;
  std::istringstream words(text);
  if (!(words >> mark.modified.first >> mark.modified.second >> mark.count)) return std::nullopt;
  words >> mark.horizon.first >> mark.horizon.second;
  return mark;
}

std::string RotationMark::text_of(const std::optional<RotationMark>& mark) {
  if (!mark) return "";
  return fmt::format("{} {} {} {} {}", mark->modified.first, mark->modified.second, mark->count, mark->horizon.first,
                     mark->horizon.second);
}

RotationMark RotationMark::after(const std::optional<RotationMark>& earlier, const FileStamp& stamp) {
  if (!earlier) return {stamp.modified};
  return {stamp.modified, earlier->modified == stamp.modified ? earlier->count + 1 : 1,
          std::max(earlier->horizon, earlier->modified)};
}

File ListedLog::open(const Cancellation* cancellation) const {
  File file = File::open(path, O_RDONLY | O_NONBLOCK, cancellation);
  if (!file && errno != ENOENT) throw system_error("cannot read " + path);
  return file && identity_of(file) == identity ? std::move(file) : File();
}

// A directory is not read in one moment, so it is read until the logs are the same twice running.
RotatedLogs::RotatedLogs(const std::string& log, const OptionalPath& other_directory) {
  const std::string_view name = last_part(log);
  const auto list = [&] {
    live_ = listed_log(log);
    all_.clear();
    list_logs(std::string(directory_part(log)), name, all_);
    std::erase_if(all_, [&](const ListedLog& listed) {
      const bool is_in_transit = last_part(listed.path) == fmt::format("{}.tmp", name);  // by logrotate's renamecopy
      return !is_in_transit && !rotation_tag_of(listed.path, name);
    });
    if (other_directory) list_logs(*other_directory, name, all_);
    std::ranges::sort(all_, {}, &ListedLog::path);
    sort_out(name);
  };
  list();
  for (bool is_settled = false; !is_settled;) {
    const RotatedLogs before = *this;
    list();
    is_settled = before == *this;
  }
}

void RotatedLogs::sort_out(std::string_view name) {
  series_.clear();
  strays_.clear();
  std::vector<std::pair<RotationTag, const ListedLog*>> tagged;
  for (const ListedLog& log : all_) {
    if (live_ && log.stamp.id == live_->stamp.id) continue;
    if (std::optional<RotationTag> tag = rotation_tag_of(log.path, name)) {
      tagged.emplace_back(std::move(*tag), &log);
    } else if (last_part(log.path).starts_with(name)) {
      strays_.push_back(log);
    }
  }

  // Where the naming has changed, the series is named as the newest log is.
  const auto newest =
      std::ranges::max_element(tagged, {}, [](const auto& each) { return each.second->stamp.modified; });
  std::map<RotationTag, const ListedLog*> in_order;
  for (const auto& [tag, log] : tagged) {
    if (tag.is_date != newest->first.is_date) {
      strays_.push_back(*log);
      continue;
    }
    const auto [entry, is_new] = in_order.emplace(tag, log);
    if (!is_new && is_better_copy(*log, *entry->second)) entry->second = log;
  }
  for (const auto& [tag, log] : in_order) series_.push_back(*log);
  std::ranges::stable_sort(strays_, std::greater(), [](const ListedLog& log) { return log.stamp.modified; });
}

bool RotatedLogs::operator==(const RotatedLogs& other) const {
  const auto live_identity = [](const RotatedLogs& logs) { return logs.live_ ? logs.live_->identity : ""; };
  return live_identity(*this) == live_identity(other) && are_same_files(series_, other.series_) &&
         std::ranges::is_permutation(strays_, other.strays_, {}, &ListedLog::path, &ListedLog::path);
}

const ListedLog* RotatedLogs::find(const std::string& identity) const {
  if (identity.empty()) return nullptr;
  if (live_ && live_->identity == identity) return &*live_;
  for (const std::span<const ListedLog> logs : {series(), std::span<const ListedLog>(all_)}) {
    const auto found = std::ranges::find(logs, identity, &ListedLog::identity);
    if (found != logs.end()) return &*found;
  }
  return nullptr;
}

std::optional<size_t> RotatedLogs::count_up_to(const std::optional<RotationMark>& mark) const {
  if (!mark) return 0;
  std::optional<size_t> count;
  for (size_t i = 0, seen = 0; i < series_.size() && seen < mark->count; ++i) {
    if (series_[i].stamp.modified != mark->modified) continue;
    ++seen;
    count = i + 1;
  }
  return count;
}

std::optional<RotationMark> RotatedLogs::mark_of_first(size_t count, const std::optional<RotationMark>& earlier) const {
  if (count == 0) return std::nullopt;
  RotationMark mark{.modified = series_[count - 1].stamp.modified};
  if (earlier) mark.horizon = std::max(earlier->horizon, earlier->modified);
  for (const ListedLog& log : series().first(count - 1)) {
    if (log.stamp.modified == mark.modified) ++mark.count;
    mark.horizon = std::max(mark.horizon, log.stamp.modified);
  }
  return mark;
}

// Some programs count upwards, or put the day first in a date, so the times can overrule the names. But touching or
// copying a log changes its time, so they do that only if a log that was seen already is out of order too.
std::vector<const ListedLog*> RotatedLogs::after(const std::optional<RotationMark>& mark) const {
  const size_t count = count_up_to(mark).value_or(series_.size());
  const std::span<const ListedLog> by_name = series().subspan(count);
  const auto seems_older = [&](const ListedLog& log) { return was_live_before(log, series_[count - 1]); };
  const bool names_mislead = mark && std::ranges::any_of(by_name, [&](const ListedLog& log) {
                               return log.stamp.modified <= mark->horizon && seems_older(log);
                             });
  std::vector<const ListedLog*> later;
  for (const ListedLog& log : by_name) {
    if (!names_mislead || !seems_older(log)) later.push_back(&log);
  }
  return later;
}

std::vector<const ListedLog*> RotatedLogs::doubtful(const std::optional<RotationMark>& mark) const {
  std::vector<const ListedLog*> found;
  if (!mark) return found;
  const std::optional<size_t> count = count_up_to(mark);
  for (const ListedLog& log : series().first(count.value_or(series_.size()))) {
    if (log.stamp.modified <= std::max(mark->modified, mark->horizon)) continue;
    if (!count || was_live_before(series_[*count - 1], log)) found.push_back(&log);
  }
  std::ranges::stable_sort(found, {}, [](const ListedLog* log) { return log->stamp.modified; });
  return found;
}

}  // namespace pqsign
