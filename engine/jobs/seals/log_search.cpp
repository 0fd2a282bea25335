#include "engine/jobs/seals/log_search.h"

#include "engine/jobs/seals/history.h"

namespace pqsign {
namespace {

bool holds_closed_log(Sealing& sealing, const ListedLog& listed, const Seal& seal) {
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
    if (previous->is_closed() && holds_closed_log(sealing, listed, *previous)) return count;
  }
  return std::nullopt;
}

}  // namespace

LogSearch search_for_log(Sealing& sealing, const RotatedLogs& logs, const Checkpoint::Bookmark& bookmark,
                         uint64_t sealed, const std::function<Seal()>& previous) {
  LogSearch search{.mark = RotationMark::parse(bookmark.rotated)};
  std::optional<size_t> earlier = logs.count_up_to(search.mark);
  if (!earlier && (earlier = count_by_content(sealing, logs, *search.mark, previous))) {
    search.mark = logs.mark_of_first(*earlier);
  }
  const std::span<const ListedLog> later = earlier ? logs.after(*earlier) : std::span<const ListedLog>();
  const auto add = [&](const ListedLog* log) {
    if (log != nullptr && std::ranges::count(search.candidates, log) == 0) search.candidates.push_back(log);
  };

  // copytruncate leaves the file its name, and moves its lines to another.
  const ListedLog* same = logs.find(bookmark.file);
  const bool was_copied = same == logs.live() && sealed == 0 && !later.empty();
  if (same != nullptr && same->packing == ListedLog::Packing::None && !was_copied) add(same);
  for (const ListedLog& log : later) add(&log);
  if (!earlier && !bookmark.file.empty() && !logs.series().empty()) {
    if (logs.series().back().stamp.modified > search.mark->modified) add(&logs.series().back());
  }
  add(logs.live());

  // Any file begins as an empty log does, so there the first guess is the only one.
  if (sealed == 0) {
    search.candidates.resize(std::min<size_t>(search.candidates.size(), 1));
    return search;
  }
  for (size_t count = logs.series().size(); count > earlier.value_or(0); --count) add(&logs.series()[count - 1]);
  for (const ListedLog& log : logs.strays()) add(&log);
  return search;
}

bool has_logs_after(const RotatedLogs& logs, const std::optional<RotationMark>& mark) {
  const std::optional<size_t> earlier = logs.count_up_to(mark);
  return earlier && !logs.after(*earlier).empty();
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
           return listed.stamp.modified.first >= written && holds_closed_log(sealing, listed, seal);
         });
}

}  // namespace pqsign
