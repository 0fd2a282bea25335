#include "cli/line_reader.h"

#include <fcntl.h>

#include <chrono>

#include "formats/record.h"
#include "formats/text.h"

namespace pqsign {
namespace {

constexpr size_t read_size = size_t{256} * 1024;  // small enough to be still in the cache when it is scanned
constexpr size_t full_chunk = size_t{24} << 20;

// How long a finished line waits for company, if the producer has nothing more at hand.
constexpr std::chrono::milliseconds patience{10};

}  // namespace

std::string_view Lines::operator[](const Line& line) const {
  if (line.too_long) throw Error("the line is longer than the limit of 64 MiB", "sign so large a message as a file");
  return as_text(text).substr(line.start, line.size);
}

LineReader::LineReader(File file, Content content, Shard shard)
    : file_(std::move(file)), content_(content), shard_(shard), file_size_(file_.status().st_size) {
  if (!S_ISREG(file_.status().st_mode)) file_size_ = 0;
  fcntl(file_.descriptor(), F_SETPIPE_SZ, 1 << 20);  // fewer wake-ups, where it is a pipe
}

std::optional<double> LineReader::fraction_read() const {
  if (file_size_ == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(offset_) / static_cast<double>(file_size_));
}

std::optional<double> LineReader::items_left() const {
  const double fraction = fraction_read().value_or(0);
  if (fraction == 0) return std::nullopt;
  return static_cast<double>(items_) / static_cast<double>(shard_.parts) * (1 - fraction) / fraction;
}

void LineReader::begin(const std::stop_token& stop) {
  begun_ = true;
  if (content_ != Content::Json) return;
  while (!ended_ && ahead_.size() < utf8_mark.size()) {
    uint8_t byte = 0;
    ended_ = file_.read_some({&byte, 1}, stop) == 0;
    if (!ended_) ahead_.push_back(byte);
  }
  if (has_utf16_mark(as_text(ahead_))) file_.read_rest(ahead_, largest_manifest);
  if (as_text(ahead_) == utf8_mark) offset_ = utf8_mark.size();
  concerning(file_.name(), [&] { normalise_text(ahead_); });
}

// Appends more of the input. False at its end.
bool LineReader::fill(Lines& chunk, const std::stop_token& stop) {
  const size_t size = chunk.text.size();
  size_t count = std::min(ahead_.size() - ahead_start_, read_size);
  chunk.text.resize(size + read_size);
  if (count > 0) {
    std::memcpy(&chunk.text[size], &ahead_[ahead_start_], count);
    ahead_start_ += count;
  } else if (!ended_) {
    ahead_.clear();
    ahead_start_ = 0;
    count = file_.read_some(ByteSpan(chunk.text).subspan(size), stop);
    ended_ = count == 0;
  }
  chunk.text.resize(size + count);
  return count > 0;
}

void LineReader::add_line(Lines& chunk, size_t start, size_t end, bool too_long) {
  ++lines_;
  if (content_ == Content::Json && !too_long && is_blank(as_text(chunk.text).substr(start, end - start))) return;
  if (!shard_.takes(items_++)) return;
  chunk.lines.push_back({lines_, static_cast<uint32_t>(start), static_cast<uint32_t>(end - start), too_long});
}

bool LineReader::read(Lines& chunk, size_t limit, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  if (!begun_) begin(stop);
  chunk.text.clear();
  chunk.lines.clear();
  chunk.offset = offset_;
  size_t start = 0;    // of the line that has not ended yet
  size_t scanned = 0;  // no LF lies between `start` and here
  std::optional<Clock::time_point> deadline;
  while (chunk.lines.size() < limit && start < full_chunk) {
    const size_t end = std::min(as_text(chunk.text).find('\n', scanned), chunk.text.size());
    const bool found = end < chunk.text.size();
    if (!skipping_ && end - start > longest_line) {
      add_line(chunk, start, start, true);
      skipping_ = true;
    }
    if (found || skipping_) {
      if (!skipping_) add_line(chunk, start, end, false);
      skipping_ = skipping_ && !found;
      start = scanned = end + (found ? 1 : 0);
      if (found || start >= full_chunk) continue;
    }
    scanned = end;
    if (!chunk.lines.empty() && ahead_start_ == ahead_.size()) {
      if (!deadline) deadline = Clock::now() + patience;
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now()).count();
      if (!file_.readable(static_cast<int>(std::max<int64_t>(left, 0)))) break;
    }
    if (fill(chunk, stop)) continue;
    if (start < end) add_line(chunk, start, end, false);  // no LF ends the last line
    start = end;
    break;
  }

  // What follows the last line taken goes back, before anything else that is still ahead.
  const ByteView unused = ByteView(chunk.text).subspan(start);
  if (unused.size() <= ahead_start_) {
    ahead_start_ -= unused.size();
  } else {
    ahead_.assign(unused.begin(), unused.end());
    ahead_start_ = 0;
  }
  offset_ += start;
  chunk.text.resize(start);
  chunk.text.resize(start + line_padding, ' ');
  return start > 0;
}

}  // namespace pqsign
