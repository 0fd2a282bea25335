#include "engine/io/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/core/memory/prefetch.h"
#include "formats/lists/manifest.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t read_size = size_t{256} * 1024;  // small enough to be still in the cache when it is scanned
constexpr size_t full_chunk = size_t{16} << 20;   // smaller ones make batches that verify slowly on a GPU
constexpr size_t fits_the_cache = size_t{2} << 20;
constexpr size_t long_line = 1024;  // from here on, one thread cannot read as fast as the others work

}  // namespace

std::string_view Lines::operator[](const Line& line) const {
  if (line.too_long)
    throw InputError("the line is longer than the limit of 64 MiB", "sign so large a message as a file");
  const std::string_view bytes = text_.view().substr(line.start, line.size);
  return is_text_ ? without_marks(bytes) : bytes;
}

void Lines::prefetch(const Line& line) const { pqsign::prefetch(as_bytes(text_.view().substr(line.start, line.size))); }

void Lines::for_each_piece(const std::function<void()>& use) {
  if (!comes_in_pieces()) return use();
  piece_reader_->use_pieces(*this, use);
}

LineReader::LineReader(File file, Content content, Reading reading, Shard shard)
    : file_(std::move(file)), growth_(file_), content_(content), reading_(reading), shard_(shard) {
  const struct stat status = file_.status();
  if (S_ISREG(status.st_mode) && lseek(file_.descriptor(), 0, SEEK_CUR) == 0) file_size_ = status.st_size;
  fcntl(file_.descriptor(), F_SETPIPE_SZ, 1 << 20);  // fewer wake-ups, where it is a pipe
  std::promise<Lines::Counts> none;
  none.set_value({});
  counted_ = none.get_future();
}

std::optional<double> LineReader::fraction_read() const {
  if (file_size_ == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(offset_) / static_cast<double>(file_size_));
}

std::optional<double> LineReader::items_left() const {
  if (file_size_ == 0 || usual_line_size_ == 0) return std::nullopt;
  return (file_size_ - std::min(offset_, file_size_)) / usual_line_size_ / shard_.parts;
}

void LineReader::begin(const std::stop_token& stop) {
  begun_ = true;
  if (content_ != Content::Text) return;
  while (!ended_ && ahead_.size() < utf8_mark.size() && (ahead_.empty() || ahead_[0] >= 0x80)) {
    uint8_t byte = 0;
    ended_ = file_.read_some({&byte, 1}, stop) == 0;
    if (!ended_) ahead_.push_back(byte);
  }
  if (has_utf16_mark(as_text(ahead_))) {
    file_.read_rest(ahead_, largest_manifest);
    file_size_ = 0;
  }
  if (as_text(ahead_) == utf8_mark) offset_ = utf8_mark.size();
  concerning(file_.name(), [&] { ahead_ = decode_text(std::move(ahead_)); });
}

bool LineReader::read(Lines& chunk, size_t limit, const std::stop_token& stop) {
  if (!begun_) begin(stop);
  if (secret_) chunk.text_.hold_secrets();
  if (in_long_line_) skip_rest_of_line(chunk, stop);
  chunk.text_.truncate(0);
  chunk.is_text_ = content_ == Content::Text;
  chunk.offset_ = offset_;
  chunk.unread_ = 0;
  chunk.piece_reader_ = nullptr;
  chunk.items_of_earlier_pieces_ = 0;
  limit *= std::min<uint64_t>(shard_.parts, full_chunk);
  growth_.check(file_);
  if (!cut_by_size(chunk, limit) && !cut_by_lines(chunk, limit, stop)) return false;
  chunk.then_too_long_ = in_long_line_;
  chunk.after_ = {};
  chunk.before_ = std::exchange(counted_, chunk.after_.get_future());
  return true;
}

bool LineReader::cut_by_size(Lines& chunk, size_t limit) {
  const size_t line_size = usual_line_size_;
  const size_t size = std::min(limit * line_size, full_chunk);
  std::array<uint8_t, 16384> probe;
  if (reading_ == Reading::Serial || line_size < long_line || offset_ + size + probe.size() > file_size_) return false;
  file_.read_at(probe, offset_ + size - 1);
  const size_t rest_of_line = as_text(probe).find('\n');
  if (rest_of_line == npos) return false;
  chunk.unread_ = size + rest_of_line;
  // A shard must know the number of a line before it can tell whether to take it.
  if (reading_ == Reading::InPieces && shard_.parts == 1 && size > fits_the_cache) chunk.piece_reader_ = this;
  chunk.expected_size_ = divide_up(chunk.unread_, line_size);
  offset_ += chunk.unread_;
  ahead_start_ = ahead_.size();
  ended_ = false;
  file_.seek(offset_);
  return true;
}

bool LineReader::cut_by_lines(Lines& chunk, size_t limit, const std::stop_token& stop) {
  size_t whole = 0;    // the size of the lines that have ended
  size_t scanned = 0;  // no LF lies between `whole` and here
  for (size_t lines = 0; lines < limit && whole < full_chunk;) {
    scanned = std::min(chunk.text_.view().find('\n', scanned), chunk.text_.size());
    in_long_line_ = scanned - whole > longest_;
    if (in_long_line_) break;
    if (scanned < chunk.text_.size()) {
      whole = ++scanned;
      ++lines;
      continue;
    }
    if (lines > 0 && ahead_start_ == ahead_.size() && !file_.readable(0)) break;  // no line waits for company
    if (fill(chunk, stop)) continue;
    whole = scanned;  // no LF ends the last line
    break;
  }
  const size_t used = in_long_line_ ? scanned : whole;
  put_back(chunk.text_.view().substr(used));
  offset_ += used;
  chunk.text_.truncate(whole);
  return used > 0;
}

// The chunk serves as scratch space.
void LineReader::skip_rest_of_line(Lines& chunk, const std::stop_token& stop) {
  for (chunk.text_.truncate(0); in_long_line_ && fill(chunk, stop); chunk.text_.truncate(0)) {
    const size_t end = chunk.text_.view().find('\n');
    in_long_line_ = end == npos;
    offset_ += in_long_line_ ? chunk.text_.size() : end + 1;
    if (!in_long_line_) put_back(chunk.text_.view().substr(end + 1));
  }
  in_long_line_ = false;
}

// Appends more of the input. False at its end.
bool LineReader::fill(Lines& chunk, const std::stop_token& stop) {
  const size_t size = chunk.text_.size();
  if (ahead_start_ < ahead_.size()) {
    chunk.text_ += as_text(ahead_).substr(ahead_start_, read_size / 8);
    ahead_start_ += chunk.text_.size() - size;
  } else if (!ended_) {
    ahead_.clear();
    ahead_start_ = 0;
    chunk.text_.truncate(size + file_.read_some(chunk.text_.extend(read_size), stop));
    ended_ = chunk.text_.size() == size;
  }
  return chunk.text_.size() > size;
}

// `unused` is the end of what fill() gave.
void LineReader::put_back(std::string_view unused) {
  if (unused.size() <= ahead_start_) {
    ahead_start_ -= unused.size();
  } else {
    ahead_.assign(unused.begin(), unused.end());
    ahead_start_ = 0;
  }
}

void LineReader::find_lines(Lines& chunk) const {
  chunk.lines_.clear();
  size_t start = 0;
  const auto end_line = [&](size_t end) {
    chunk.lines_.push_back({0, static_cast<uint32_t>(start), static_cast<uint32_t>(end - start), false});
    start = end + 1;
  };
  const auto scan_from = [&](size_t at) {
    for (; (at = chunk.text_.view().find('\n', at)) != npos; ++at) end_line(at);
  };
  scan_from(0);
  chunk.text_.reserve(chunk.text_.size() + chunk.unread_ + line_padding);
  for (size_t at = 0; at < chunk.unread_; at += read_size) {
    file_.read_at(chunk.text_.extend(std::min(read_size, chunk.unread_ - at)), chunk.offset_ + at);
    scan_from(at);
  }
  if (start < chunk.text_.size()) end_line(chunk.text_.size());
  if (chunk.then_too_long_) chunk.lines_.push_back({.too_long = true});
  std::ranges::fill(chunk.text_.extend(line_padding), ' ');
}

bool LineReader::is_item(const Lines& chunk, const Lines::Line& line) const {
  return content_ != Content::Text || line.too_long || !is_blank(chunk[line]);
}

// Loads some whole lines of the `left` bytes at the chunk's offset, and gives their size.
size_t LineReader::load_piece(Lines& chunk, uint64_t left) const {
  constexpr size_t piece_size = size_t{96} << 10;
  constexpr size_t fewest_lines = 16;  // the last, which is cut short, will be read again
  for (size_t size = std::max(piece_size, fewest_lines * usual_line_size_);; size *= 2) {
    chunk.text_.truncate(0);
    chunk.unread_ = std::min<uint64_t>(size, left);
    find_lines(chunk);
    if (chunk.unread_ == left || chunk.has_end(chunk.lines_.back())) return chunk.unread_;

    const size_t whole = chunk.lines_.back().start;
    chunk.lines_.pop_back();
    if (whole > 0) return whole;
  }
}

void LineReader::use_pieces(Lines& chunk, const std::function<void()>& use) {
  const uint64_t size = chunk.unread_;
  const uint64_t end = chunk.offset_ + size;
  try {
    uint64_t lines = 0;
    while (chunk.offset_ < end) {
      const size_t piece = load_piece(chunk, end - chunk.offset_);
      for (Lines::Line& line : chunk.lines_) line.number = ++lines;
      std::erase_if(chunk.lines_, [&](const Lines::Line& line) { return !is_item(chunk, line); });
      use();
      chunk.items_of_earlier_pieces_ += chunk.lines_.size();
      chunk.lines_.clear();
      chunk.offset_ += piece;
    }

    usual_line_size_ = size / lines;
    const Lines::Counts before = chunk.before_.get();
    chunk.after_.set_value({before.lines + lines, before.items + chunk.size()});
  } catch (...) {
    chunk.after_.set_exception(std::current_exception());
    throw;
  }
}

void LineReader::load(Lines& chunk) {
  chunk.left_to_others_.clear();
  if (chunk.comes_in_pieces()) return;

  Lines::Counts counts;
  try {
    find_lines(chunk);
    const auto items = static_cast<uint64_t>(
        std::ranges::count_if(chunk.lines_, [&](const Lines::Line& line) { return is_item(chunk, line); }));
    counts = chunk.before_.get();
    chunk.after_.set_value({counts.lines + chunk.lines_.size(), counts.items + items});
  } catch (...) {
    chunk.after_.set_exception(std::current_exception());
    throw;
  }
  usual_line_size_ = (chunk.text_.size() - line_padding) / chunk.lines_.size();
  size_t kept = 0;
  for (Lines::Line& line : chunk.lines_) {
    line.number = ++counts.lines;
    if (!is_item(chunk, line)) continue;
    if (shard_.takes(counts.items++)) {
      chunk.lines_[kept++] = line;
    } else {
      chunk.left_to_others_.push_back(line.number);
    }
  }
  chunk.lines_.resize(kept);
}

}  // namespace pqsign
