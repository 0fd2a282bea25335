// Cuts a stream into chunks of whole lines. Only the cutting is serial: each worker finds the lines of its own chunk,
// and reads them itself where the input is a regular file of long lines.
#pragma once

#include <atomic>
#include <functional>
#include <future>

#include "engine/io/growth.h"
#include "engine/io/shard.h"
#include "formats/lists/record.h"
#include "formats/text/text_buffer.h"

namespace pqsign {

class LineReader;

class Lines {
 public:
  struct Line {
    uint64_t number;  // from 1, over the whole input; but see lines_before()
    uint32_t start;
    uint32_t size;
    bool too_long;
  };

  auto begin() const { return lines_.begin(); }
  auto end() const { return lines_.end(); }
  size_t size() const { return lines_.size() + items_of_earlier_pieces_; }

  // With Reading::InPieces, the lines may be there only during these calls, and each call may bring others.
  void for_each_piece(const std::function<void()>& use);
  bool comes_in_pieces() const { return piece_reader_ != nullptr; }
  size_t expected_size() const { return comes_in_pieces() ? expected_size_ : size(); }

  // What to add to the number of a line that came in a piece. It waits for the chunks before this one to be counted.
  uint64_t lines_before() const { return comes_in_pieces() ? before_.get().lines : 0; }

  // Without its LF, and followed by line_padding readable bytes. Throws Error for a line that was too long to keep.
  std::string_view operator[](const Line& line) const;

  // False for a last line that lacks its LF.
  bool has_end(const Line& line) const { return line.start + line.size + line_padding < text_.size() || line.too_long; }

  // Starts to bring the line into the cache, which a chunk is too large for.
  void prefetch(const Line& line) const;

  // The numbers of the lines that are items of other shards.
  std::span<const uint64_t> left_to_others() const { return left_to_others_; }

  // Of what operator[] gives.
  uint64_t offset_in_input(const Line& line) const { return offset_ + ((*this)[line].data() - text_.view().data()); }

 private:
  friend class LineReader;

  struct Counts {
    uint64_t lines = 0;
    uint64_t items = 0;
  };

  TextBuffer text_;
  std::vector<Line> lines_;
  std::vector<uint64_t> left_to_others_;
  uint64_t offset_ = 0;
  bool is_text_ = false;
  size_t unread_ = 0;           // bytes that the worker is to read
  bool then_too_long_ = false;  // a line that is too long follows the text
  LineReader* piece_reader_ = nullptr;
  size_t expected_size_ = 0;
  size_t items_of_earlier_pieces_ = 0;
  std::shared_future<Counts> before_;
  std::promise<Counts> after_;
};

class LineReader {
 public:
  using Part = Lines;

  // Text, such as JSON Lines, is decoded, and its blank lines are no items. Other lines are taken as they are.
  enum class Content { Text, AnyBytes };

  // Chunks that workers read are cut by size alone, and may hold any number of lines. Only a job whose output for a
  // line is small may allow that. In pieces, a large one is used while each part is still in the cache: see
  // for_each_piece().
  enum class Reading { Serial, Parallel, InPieces };

  LineReader(File file, Content content, Reading reading, Shard shard);

  // Wipes the input before its memory is freed.
  void hold_secrets() { secret_ = true; }

  // Takes lines that signing has lengthened past the limit.
  void allow_for_signatures() { longest_ += signature_allowance; }

  // About `limit` lines; fewer if they are long, or if the producer has no more ready. False at the end. Throws Error
  // if a regular file does anything but grow.
  bool read(Lines& chunk, size_t limit, const std::stop_token& stop);

  // Makes a chunk ready for use, on any thread. It waits for the chunks before it to be counted.
  void load(Lines& chunk);

  // Known for regular files only.
  std::optional<double> fraction_read() const;
  std::optional<double> items_left() const;

  // Once every chunk is loaded, throws Error if the file has done anything but grow.
  void confirm_unchanged() { growth_.check_at_end(file_); }

  // Once every chunk is loaded. It counts all shards.
  uint64_t items_read() const { return counted_.get().items; }

 private:
  friend Lines;

  void begin(const std::stop_token& stop);
  bool cut_by_size(Lines& chunk, size_t limit);
  bool cut_by_lines(Lines& chunk, size_t limit, const std::stop_token& stop);
  bool fill(Lines& chunk, const std::stop_token& stop);
  void skip_rest_of_line(Lines& chunk, const std::stop_token& stop);
  void put_back(std::string_view unused);
  void find_lines(Lines& chunk) const;
  bool is_item(const Lines& chunk, const Lines::Line& line) const;
  size_t load_piece(Lines& chunk, uint64_t left) const;
  void use_pieces(Lines& chunk, const std::function<void()>& use);

  File file_;
  GrowthWatch growth_;
  Content content_;
  Reading reading_;
  Shard shard_;
  size_t longest_ = longest_line;
  uint64_t file_size_ = 0;  // 0 unless it is a regular file, whose bytes are the input's
  SecretBytes ahead_;       // read, but not yet in a chunk, from ahead_start_ on
  size_t ahead_start_ = 0;
  uint64_t offset_ = 0;
  std::atomic<size_t> usual_line_size_ = 0;
  std::shared_future<Lines::Counts> counted_;
  bool secret_ = false;
  bool begun_ = false;
  bool ended_ = false;
  bool in_long_line_ = false;
};

}  // namespace pqsign
