#include "engine/io/object_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/certificates/signed_object.h"
#include "formats/keys/pem_blocks.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace objects {
namespace {

// Enough requests for a GPU's batch. A worker needs about six times this for them and their certificates.
constexpr size_t largest_chunk = size_t{8} << 20;
constexpr size_t piece_size = size_t{128} << 10;  // it fits the second-level cache, with what is made of it
constexpr size_t largest_small_file = size_t{256} << 10;
constexpr size_t longest_block = size_t{1} << 20;
constexpr size_t largest_other_than_pem = size_t{16} << 20;

InputError no_end_in(const File& file) {
  return InputError(file.name() + " has more than the limit of 1 MiB without the end of a PEM block");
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

}  // namespace
}  // namespace objects

void Objects::for_each_piece(const std::function<void(std::span<const Object>)>& use) {
  piece_reader_ != nullptr ? piece_reader_->use_pieces(*this, use) : use(objects_);
}

ObjectReader::Stream::Stream(File opened) : file(std::move(opened)) {
  const struct stat status = file.status();
  if (S_ISREG(status.st_mode)) stamp = stamp_of(status);
  if (S_ISREG(status.st_mode) && lseek(file.descriptor(), 0, SEEK_CUR) == 0) size = status.st_size;
  fcntl(file.descriptor(), F_SETPIPE_SZ, 1 << 20);  // fewer wake-ups, where it is a pipe
}

void ObjectReader::Stream::confirm_unchanged() const {
  if (stamp && stamp_of(file.status()) != *stamp) throw changed_while_read(file.name());
}

ObjectReader::ObjectReader(std::vector<std::string> paths, bool names_files, Shard shard, Reading reading,
                           const Cancellation& cancellation)
    : paths_(std::move(paths)),
      names_files_(names_files),
      shard_(shard),
      reading_(reading),
      cancellation_(cancellation) {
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

void ObjectReader::confirm_unchanged() const {
  for (const Stream& stream : streams_) stream.confirm_unchanged();
  for (const auto& [path, stamp] : stamps_) confirm_still(stamp, *path, *path);
}

bool ObjectReader::examine_next_is_small() {
  const std::string& path = paths_[next_path_];
  if (path == "-") return false;
  const auto status = status_of(path);
  if (!status || !S_ISREG(status->st_mode)) return !status;
  stamps_.emplace_back(&path, stamp_of(*status));
  return std::cmp_less_equal(status->st_size, objects::largest_small_file);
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
  chunk.piece_reader_ = nullptr;
  chunk.is_first_part_ = stream_ == nullptr;

  if (stream_ == nullptr) {
    if (next_path_ == paths_.size()) return false;
    const size_t first = next_path_;
    const size_t end = std::min(paths_.size(), first + std::max<size_t>(1, size / usual_size_));
    while (next_path_ < end && examine_next_is_small()) ++next_path_;
    if (next_path_ == first) open_next(stop);
    chunk.paths_ = std::span(paths_).subspan(first, next_path_ - first);
  }
  chunk.is_part_ = stream_ != nullptr;
  if (stream_ != nullptr) {
    chunk.paths_ = std::span(paths_).subspan(next_path_ - 1, 1);
    stream_->confirm_unchanged();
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
    const size_t found = pki::after_first_block(as_text(stream.ahead));
    if (found != npos) end = start + found;
    if (found != npos || stream.ahead.size() < probe) break;
  }
  chunk.file_ = &stream.file;
  chunk.offset_ = std::exchange(stream.offset, end);
  chunk.unread_ = end - chunk.offset_;
  chunk.is_last_part_ = end == stream.size;

  // A shard must know an object's index before it can tell whether to take it. The first chunks show what to expect.
  if (reading_ == Reading::InPieces && shard_.parts == 1 && usual_size_ != first_guess) chunk.piece_reader_ = this;
  chunk.expected_size_ = divide_up<size_t>(chunk.unread_, usual_size_);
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
    const size_t found = pki::after_last_block(text.view().substr(whole));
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

// Gives the number of lines that end in the text from `start` on.
uint64_t ObjectReader::find_from(Objects& chunk, size_t start, const std::string& path, Extent extent) const {
  const std::string_view text = chunk.text_.view().substr(start);
  chunk.found_.clear();
  extent.is_first ? pki::find_objects(text, chunk.found_) : pki::find_pem_objects(text, chunk.found_);
  // A whole file, or a whole part of one, that holds no object is not passed over as a comment.
  const bool is_whole_file = extent.is_first && extent.is_last;
  const bool must_hold_one = is_whole_file ? names_files_ || !is_blank(text) : !extent.is_last;
  if (chunk.found_.empty() && must_hold_one) chunk.found_.push_back(text);

  const bool has_lines = !extent.is_first || !pki::begins_as_der(as_bytes(text));
  const bool has_several = chunk.found_.size() > 1 || !is_whole_file;
  uint64_t lines = 0;
  size_t counted = 0;
  for (const std::string_view object : chunk.found_) {
    const size_t offset = object.data() - text.data();
    if (has_lines) lines += objects::line_ends_in(text.substr(counted, offset - counted));
    counted = offset;
    const Label label{.path = names_files_ ? std::string_view(path) : "",
                      .line = extent.lines_before + lines + 1,
                      .is_in_path = has_several};
    chunk.objects_.push_back({label, start + offset, object.size(), nullptr, objects::has_an_index(object)});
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
      find_from(chunk, start, path, {0, true, true});
      return;
    }
  } catch (const Error& error) {
    chunk.failures_.push_back(Failure::of(error));
  }
  chunk.objects_.push_back({{.path = path}, start, 0, &chunk.failures_.back(), false});
}

// `find` finds the chunk's objects, and gives the number of lines that end in it. This gives what comes before the
// chunk.
template <class Find>
Objects::Counts ObjectReader::count(Objects& chunk, Find find) {
  const size_t unread = chunk.unread_;
  Objects::Counts before;
  try {
    const uint64_t lines = find();
    before = chunk.before_.get();
    if (chunk.is_first_part_) before.lines = 0;
    const auto indexed = std::ranges::count(chunk.objects_, true, &Objects::Object::has_an_index);
    chunk.after_.set_value({before.lines + lines, before.objects + indexed});
  } catch (...) {
    chunk.after_.set_exception(std::current_exception());
    throw;
  }

  if (chunk.size() > 0) usual_size_ = std::max<size_t>(1, std::max(unread, chunk.text_.size()) / chunk.size());
  for (Objects::Object& object : chunk.objects_) object.label.line += before.lines;
  return before;
}

// A piece ends with a block, as a chunk does. What follows that is read again.
void ObjectReader::use_pieces(Objects& chunk, const std::function<void(std::span<const Objects::Object>)>& use) {
  count(chunk, [&] {
    Extent extent{0, chunk.is_first_part_, false};
    for (size_t wanted = objects::piece_size; chunk.unread_ > 0;) {
      const size_t size = std::min(wanted, chunk.unread_);
      chunk.text_.truncate(0);
      chunk.file_->read_at(chunk.text_.extend(size), chunk.offset_);
      const size_t whole = size == chunk.unread_ ? size : pki::after_last_block(chunk.text_.view());
      wanted = whole == npos ? 2 * wanted : objects::piece_size;
      if (whole == npos) continue;

      chunk.text_.truncate(whole);
      chunk.offset_ += whole;
      chunk.unread_ -= whole;
      extent.is_last = chunk.is_last_part_ && chunk.unread_ == 0;
      const size_t earlier = chunk.size();
      extent.lines_before += find_from(chunk, 0, chunk.paths_.front(), extent);
      extent.is_first = false;
      use(std::span(chunk.objects_).subspan(earlier));
    }
    return extent.lines_before;
  });
}

void ObjectReader::load(Objects& chunk) {
  chunk.objects_.clear();
  chunk.failures_.clear();
  if (chunk.piece_reader_ != nullptr) return;

  const Objects::Counts before = count(chunk, [&]() -> uint64_t {
    if (!chunk.is_part_) {
      for (const std::string& path : chunk.paths_) load_whole_file(chunk, path);
      return 0;
    }
    if (chunk.unread_ > 0) chunk.file_->read_at(chunk.text_.extend(chunk.unread_), chunk.offset_);
    return find_from(chunk, 0, chunk.paths_.front(), {0, chunk.is_first_part_, chunk.is_last_part_});
  });

  size_t kept = 0;
  for (uint64_t index = before.objects; const Objects::Object& object : chunk.objects_) {
    if (!object.has_an_index || shard_.takes(index++)) chunk.objects_[kept++] = object;
  }
  chunk.objects_.resize(kept);
}

}  // namespace pqsign
