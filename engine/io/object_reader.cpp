#include "engine/io/object_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/certificates/signed_object.h"
#include "formats/keys/pem_blocks.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace objects {
namespace {

// Enough requests for a GPU's batch. A worker needs about five times this for them and their certificates.
constexpr size_t largest_chunk = size_t{12} << 20;
constexpr size_t largest_small_file = size_t{256} << 10;
constexpr size_t longest_block = size_t{1} << 20;
constexpr size_t largest_other_than_pem = size_t{16} << 20;

InputError no_end_in(const File& file) {
  return InputError(file.name() + " has more than the limit of 1 MiB without the end of a PEM block");
}

// Just after the dashes that close the END line at `start`; npos if there is none, or they have not come yet.
size_t after_end_line(std::string_view text, size_t start) {
  const size_t dashes = start == npos ? npos : text.find_first_of("-\n", start + pem_end.size());
  if (dashes == npos || text.size() - dashes < pem_dashes.size()) return npos;
  return text.substr(dashes).starts_with(pem_dashes) ? dashes + pem_dashes.size() : dashes;
}

size_t after_last_block(std::string_view text) {
  const size_t last = text.rfind(pem_end);
  const size_t end = after_end_line(text, last);
  return end != npos || last == npos || last == 0 ? end : after_end_line(text, text.rfind(pem_end, last - 1));
}

// In counters of one byte, which the compiler can put into lanes.
uint64_t line_ends_in(std::string_view text) {
  constexpr size_t at_once = 224;
  uint64_t total = 0;
  for (; text.size() >= at_once; text.remove_prefix(at_once)) {
    uint8_t count = 0;
    for (size_t i = 0; i < at_once; ++i) count += text[i] == '\n' ? 1 : 0;
    total += count;
  }
  return total + std::ranges::count(text, '\n');
}

// What is not even the start of an object, as a missing file is not, fails in every shard: one machine alone may lack
// it.
bool has_an_index(std::string_view object) {
  return object.starts_with(pem_begin) || pki::begins_as_der(as_bytes(object));
}

bool is_small_file(const std::string& path) {
  if (path == "-") return false;
  const auto status = status_of(path);
  return !status || (S_ISREG(status->st_mode) && std::cmp_less_equal(status->st_size, largest_small_file));
}

}  // namespace
}  // namespace objects

ObjectReader::Stream::Stream(File opened) : file(std::move(opened)), growth(file) {
  const struct stat status = file.status();
  if (S_ISREG(status.st_mode) && lseek(file.descriptor(), 0, SEEK_CUR) == 0) size = status.st_size;
  fcntl(file.descriptor(), F_SETPIPE_SZ, 1 << 20);  // fewer wake-ups, where it is a pipe
}

ObjectReader::ObjectReader(std::vector<std::string> paths, bool names_files, Shard shard,
                           const Cancellation& cancellation)
    : paths_(std::move(paths)), names_files_(names_files), shard_(shard), cancellation_(cancellation) {
  std::promise<Objects::Counts> none;
  none.set_value({});
  counted_ = none.get_future();
}

std::optional<double> ObjectReader::fraction_read() const {
  if (paths_.size() > 1) return static_cast<double>(next_path_) / static_cast<double>(paths_.size());
  if (stream_ == nullptr || stream_->size == 0) return std::nullopt;
  return static_cast<double>(stream_->offset) / static_cast<double>(stream_->size);
}

std::optional<double> ObjectReader::items_left() const {
  if (stream_ != nullptr && stream_->size == 0) return std::nullopt;
  const uint64_t in_stream = stream_ != nullptr ? (stream_->size - stream_->offset) / usual_size_ : 0;
  return (in_stream + paths_.size() - next_path_) / shard_.parts;
}

void ObjectReader::confirm_unchanged() {
  for (Stream& stream : streams_) stream.growth.check_at_end(stream.file);
}

// UTF-16 and DER can only be read whole.
void ObjectReader::open_next(const std::stop_token& stop) {
  Stream& stream = streams_.emplace_back(File::open_input(paths_[next_path_++], &cancellation_));
  stream_ = &stream;
  for (uint8_t byte = 0; stream.ahead.size() < 2 && stream.file.read_some({&byte, 1}, stop) == 1;) {
    stream.ahead.push_back(byte);
  }
  if (!has_utf16_mark(as_text(stream.ahead)) && !pki::begins_as_der(stream.ahead)) return;
  const bool is_der = pki::begins_as_der(stream.ahead);
  stream.file.read_rest(stream.ahead, is_der ? objects::largest_other_than_pem : 16 * objects::largest_other_than_pem);
  if (!is_der) stream.ahead = concerning(stream.file.name(), [&] { return decode_text(std::move(stream.ahead)); });
  stream.size = 0;
  stream.ended = true;
}

bool ObjectReader::read(Objects& chunk, size_t limit, const std::stop_token& stop) {
  limit *= std::min<uint64_t>(shard_.parts, objects::largest_chunk);
  const size_t size = std::min(limit * usual_size_, objects::largest_chunk);
  chunk.text_.truncate(0);
  chunk.unread_ = 0;
  chunk.is_first_part_ = stream_ == nullptr;

  if (stream_ == nullptr) {
    if (next_path_ == paths_.size()) return false;
    const size_t first = next_path_;
    const size_t end = std::min(paths_.size(), first + std::max<size_t>(1, size / usual_size_));
    while (next_path_ < end && objects::is_small_file(paths_[next_path_])) ++next_path_;
    if (next_path_ == first) open_next(stop);
    chunk.paths_ = std::span(paths_).subspan(first, next_path_ - first);
  }
  chunk.is_part_ = stream_ != nullptr;
  if (stream_ != nullptr) {
    chunk.paths_ = std::span(paths_).subspan(next_path_ - 1, 1);
    stream_->growth.check(stream_->file);
    stream_->size > 0 ? cut_by_size(chunk, size) : cut_as_it_comes(chunk, size, stop);
    if (chunk.is_last_part_) stream_ = nullptr;
  }
  chunk.after_ = {};
  chunk.before_ = std::exchange(counted_, chunk.after_.get_future());
  return true;
}

void ObjectReader::cut_by_size(Objects& chunk, size_t size) {
  Stream& stream = *stream_;
  const uint64_t start = std::min(stream.offset + size, stream.size);
  uint64_t end = stream.size;
  for (size_t probe = size_t{16} << 10; start < stream.size; probe *= 4) {
    if (probe > objects::longest_block) throw objects::no_end_in(stream.file);
    stream.ahead.resize(std::min<uint64_t>(probe, stream.size - start));
    stream.file.read_at(stream.ahead, start);
    const size_t found = objects::after_end_line(as_text(stream.ahead), as_text(stream.ahead).find(pem_end));
    if (found != npos) end = start + found;
    if (found != npos || stream.ahead.size() < probe) break;
  }
  chunk.file_ = &stream.file;
  chunk.offset_ = std::exchange(stream.offset, end);
  chunk.unread_ = end - chunk.offset_;
  chunk.is_last_part_ = end == stream.size;
}

void ObjectReader::cut_as_it_comes(Objects& chunk, size_t size, const std::stop_token& stop) {
  constexpr size_t at_once = size_t{256} << 10;
  Stream& stream = *stream_;
  TextBuffer& text = chunk.text_;
  size_t whole = 0;  // the size of the blocks that have ended
  chunk.is_last_part_ = stream.offset == 0 && pki::begins_as_der(stream.ahead);
  if (chunk.is_last_part_) return void(text += as_text(stream.ahead));
  while (whole < size) {
    const std::string_view waiting = as_text(stream.ahead).substr(stream.ahead_start);
    const size_t before = text.size();
    if (!waiting.empty()) {
      text += waiting.substr(0, at_once);
      stream.ahead_start += text.size() - before;
    } else if (!stream.ended) {
      if (whole > 0 && !stream.file.readable(0)) break;  // no request waits for company
      text.truncate(before + stream.file.read_some(text.extend(at_once), stop));
      stream.ended = text.size() == before;
    } else {
      chunk.is_last_part_ = true;
      return;
    }
    const size_t found = objects::after_last_block(text.view().substr(whole));
    if (found != npos) whole += found;
    if (text.size() - whole > objects::longest_block) throw objects::no_end_in(stream.file);
  }

  // What is left over came from the file, or else it is still there just before ahead_start.
  const std::string_view rest = text.view().substr(whole);
  if (stream.ahead_start < stream.ahead.size()) {
    stream.ahead_start -= rest.size();
  } else {
    stream.ahead.assign(rest.begin(), rest.end());
    stream.ahead_start = 0;
  }
  stream.offset += whole;
  text.truncate(whole);
}

// Gives the number of lines that end in the text from `start` on. Those of its objects count from there too.
uint64_t ObjectReader::find_from(Objects& chunk, size_t start, const std::string& path, bool is_whole_file) const {
  const std::string_view text = chunk.text_.view().substr(start);
  chunk.found_.clear();
  pki::find_objects(text, chunk.found_);
  // A whole file, or a whole chunk of one, that holds no object is not passed over as a comment.
  const bool must_hold_one = is_whole_file ? names_files_ || !is_blank(text) : !chunk.is_last_part_;
  if (chunk.found_.empty() && must_hold_one) chunk.found_.push_back(text);

  const bool has_lines = !pki::begins_as_der(as_bytes(text));
  uint64_t lines = 0;
  size_t counted = 0;
  for (const std::string_view object : chunk.found_) {
    const size_t offset = object.data() - text.data();
    if (has_lines) lines += objects::line_ends_in(text.substr(counted, offset - counted));
    counted = offset;
    const Label label{.path = names_files_ ? std::string_view(path) : "", .line = lines + 1};
    chunk.objects_.push_back({label, start + offset, object.size(), nullptr});
    if (!has_lines) ++lines;
  }
  return lines + objects::line_ends_in(text.substr(counted));
}

void ObjectReader::load_whole_file(Objects& chunk, const std::string& path) const {
  const size_t start = chunk.text_.size();
  try {
    if (is_absent(path)) {
      chunk.failures_.push_back({Status::Missing, "the file is missing"});
    } else {
      chunk.text_ += as_text(decode_if_text(File::open_input(path, &cancellation_).read_all(objects::longest_block)));
      find_from(chunk, start, path, true);
      return;
    }
  } catch (const Error& error) {
    chunk.failures_.push_back(Failure::of(error));
  }
  chunk.objects_.push_back({{.path = path}, start, 0, &chunk.failures_.back()});
}

void ObjectReader::load(Objects& chunk) {
  chunk.objects_.clear();
  chunk.failures_.clear();
  Objects::Counts before;
  try {
    uint64_t lines = 0;
    if (chunk.is_part_) {
      if (chunk.unread_ > 0) chunk.file_->read_at(chunk.text_.extend(chunk.unread_), chunk.offset_);
      lines = find_from(chunk, 0, chunk.paths_.front(), chunk.is_first_part_ && chunk.is_last_part_);
    } else {
      for (const std::string& path : chunk.paths_) load_whole_file(chunk, path);
    }
    before = chunk.before_.get();
    if (chunk.is_first_part_) before.lines = 0;
    const auto counts = [&](const Objects::Object& object) { return objects::has_an_index(chunk[object]); };
    chunk.after_.set_value({before.lines + lines, before.objects + std::ranges::count_if(chunk.objects_, counts)});
  } catch (...) {
    chunk.after_.set_exception(std::current_exception());
    throw;
  }
  if (chunk.size() > 0) usual_size_ = std::max<size_t>(1, chunk.text_.size() / chunk.size());

  size_t kept = 0;
  for (Objects::Object& object : chunk.objects_) {
    object.label.line += before.lines;
    if (!objects::has_an_index(chunk[object]) || shard_.takes(before.objects++)) chunk.objects_[kept++] = object;
  }
  chunk.objects_.resize(kept);
}

}  // namespace pqsign
