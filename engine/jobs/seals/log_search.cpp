#include "engine/jobs/seals/log_search.h"

#include "engine/jobs/seals/history.h"

namespace pqsign {
namespace {

bool holds_sealed_lines(Sealing& sealing, const ListedLog& listed, const Seal& seal) {
  File file = listed.packing == ListedLog::Packing::Unreadable ? File() : listed.open();
  if (!file) return false;
  const std::unique_ptr<GrowingLog> log = read_if_sealed(sealing, std::move(file), seal, *seal.digest());
  return log && (seal.size() > 0 || log->tree().bytes() == 0);
}

// How many of the series belong to earlier generations, if the marked one has been given another time, as by a copy.
std::optional<size_t> count_by_content(Sealing& sealing, const RotatedLogs& logs, const RotationMark& mark,
                                       const std::function<Seal()>& read_previous) {
  std::optional<Seal> previous;
  for (size_t count = logs.series().size(); count > 0; --count) {
    const ListedLog& listed = logs.series()[count - 1];
    if (listed.stamp.modified.first < mark.modified.first) break;
    if (!previous) previous = read_previous();
    if (previous->is_closed() && holds_sealed_lines(sealing, listed, *previous)) return count;
  }
  return std::nullopt;
}

// Compressing a log, or moving it to another file system, makes a new file of it.
bool may_be_a_copy(Sealing& sealing, const ListedLog& log) {
  return log.packing != ListedLog::Packing::None || directory_part(log.path) != directory_part(sealing.log());
}

}  // namespace

LogSearch search_for_log(Sealing& sealing, const RotatedLogs& logs, const Checkpoint::Bookmark& bookmark,
                         const std::string& seals, uint64_t sealed, const std::function<Seal()>& previous) {
  LogSearch search{.mark = RotationMark::parse(bookmark.rotated)};
  std::optional<size_t> earlier = logs.count_up_to(search.mark);
  if (!earlier) {
    earlier = count_by_content(sealing, logs, *search.mark, previous);
    if (earlier) search.mark = logs.mark_of_first(*earlier, search.mark);
  }
  search.later = logs.after(search.mark);
  search.doubtful = logs.doubtful(search.mark);
  const auto add = [&](const ListedLog* log) {
    if (log != nullptr && std::ranges::count(search.candidates, log) == 0) search.candidates.push_back(log);
  };

  // copytruncate leaves the file its name, and moves its lines to another. The new lines may begin as the old ones did.
  const ListedLog* same = logs.find(bookmark.file);
  if (same != nullptr && same->packing != ListedLog::Packing::None) same = nullptr;
  const bool kept_its_name = same != nullptr && same == logs.live();
  if (!kept_its_name) add(same);
  for (const ListedLog* log : search.later) add(log);

  // Any file begins as an empty log does, so there the first guess is the only one, and in doubt there is none.
  if (sealed == 0) {
    // A file that has gone may have taken lines with it.
    const bool has_gone = same == nullptr && !bookmark.file.empty() && bookmark.seals == seals;
    if (!has_gone) add(logs.live());
    if (has_gone && !search.later.empty() && !may_be_a_copy(sealing, *search.later.front())) search.candidates.clear();
    const bool is_in_doubt = kept_its_name ? !earlier && count_possible_copies(logs, search.mark) > 0
                                           : same == nullptr && !search.doubtful.empty();
    search.candidates.resize(is_in_doubt ? 0 : std::min<size_t>(search.candidates.size(), 1));
    return search;
  }
  if (kept_its_name) add(same);
  for (const ListedLog* log : search.doubtful) add(log);
  add(logs.live());
  for (size_t count = logs.series().size(); count > earlier.value_or(0); --count) add(&logs.series()[count - 1]);
  for (const ListedLog& log : logs.strays()) add(&log);
  return search;
}

bool may_have_been_copied(Sealing& sealing, const RotatedLogs& logs, const LogSearch& search, const Seal& seal) {
  if (seal.size() == 0 || logs.count_up_to(search.mark) || count_possible_copies(logs, search.mark) == 0) return false;
  return std::ranges::any_of(search.doubtful,
                             [&](const ListedLog* log) { return holds_sealed_lines(sealing, *log, seal); });
}

// A log is truncated after it has been copied.
size_t count_possible_copies(const RotatedLogs& logs, const std::optional<RotationMark>& mark) {
  if (logs.count_up_to(mark)) return logs.after(mark).size();
  return std::ranges::count_if(logs.doubtful(mark), [&](const ListedLog* log) {
    return logs.live() == nullptr || log->stamp.modified <= logs.live()->stamp.modified;
  });
}

std::unique_ptr<GrowingLog> read_if_sealed(Sealing& sealing, File file, const Seal& seal,
                                           const DigestAlgorithm& digest) {
  try {
    auto log = std::make_unique<GrowingLog>(sealing.job(), std::move(file), digest);
    History history(seal, log->tree(), History::Extent::ToFirstDifference);
    log->read_on(sealing.cancellation(), &history);
    if (history.wants_more() || seal.is_closed()) sealing.cancellation().throw_if_requested();
    if (seal.is_closed()) {
      log->close();
      history.see_end();
    }
    return history.agrees() ? std::move(log) : nullptr;
  } catch (const InputError&) {
    return nullptr;
  }
}

bool has_unreadable_copy(const RotatedLogs& logs, const GrowingLog& log) {
  const FileStamp stamp = stamp_of(log.file().status());
  return std::ranges::any_of(logs.series(), [&](const ListedLog& listed) {
    return listed.packing == ListedLog::Packing::Unreadable && listed.stamp.modified == stamp.modified;
  });
}

bool has_packed_copy(Sealing& sealing, const GrowingLog& log, const Seal& seal) {
  const RotatedLogs logs(sealing.log(), sealing.request().old_logs);
  const time_t written = log.file().status().st_mtime;
  return has_unreadable_copy(logs, log) || std::ranges::any_of(logs.series(), [&](const ListedLog& listed) {
           return listed.stamp.modified.first >= written && holds_sealed_lines(sealing, listed, seal);
         });
}

}  // namespace pqsign
