// Cuts a stream into chunks of whole lines.
#pragma once

#include "cli/file.h"
#include "cli/options.h"

namespace pqsign {

// Leaves new bytes uninitialised: they are about to be read into.
template <class T>
struct ReadAllocator : std::allocator<T> {
  template <class U>
  struct rebind {
    using other = ReadAllocator<U>;
  };
  void construct(T* /*place*/) {}
  void construct(T* place, T value) { *place = value; }
};

struct Lines {
  struct Line {
    uint64_t number;  // from 1, over the whole input
    uint32_t start;
    uint32_t size;
    bool too_long;
  };

  std::vector<uint8_t, ReadAllocator<uint8_t>> text;  // with line_padding at its end
  std::vector<Line> lines;
  uint64_t offset = 0;  // of `text` in the input

  // Without its LF. Throws Error for a line that was too long to keep.
  std::string_view operator[](const Line& line) const;
};

class LineReader {
 public:
  // JSON Lines may have a byte-order mark and blank lines, which are no items. Other lines are taken as they are.
  enum class Content { Json, AnyBytes };

  using Part = Lines;

  LineReader(File file, Content content, Shard shard);

  // Up to `limit` lines; fewer if they are long, or if the producer is slow. False at the end.
  bool read(Lines& chunk, size_t limit, const std::stop_token& stop);

  // Known for regular files only.
  std::optional<double> fraction_read() const;
  std::optional<double> items_left() const;

  uint64_t lines_read() const { return lines_; }
  uint64_t items_read() const { return items_; }  // by all shards

 private:
  bool fill(Lines& chunk, const std::stop_token& stop);
  void begin(const std::stop_token& stop);
  void add_line(Lines& chunk, size_t start, size_t end, bool too_long);

  File file_;
  Content content_;
  Shard shard_;
  uint64_t file_size_;
  SecretBytes ahead_;  // read, but not yet in a chunk, from ahead_start_ on
  size_t ahead_start_ = 0;
  uint64_t offset_ = 0;
  uint64_t lines_ = 0;
  uint64_t items_ = 0;
  bool begun_ = false;
  bool ended_ = false;
  bool skipping_ = false;  // the rest of a line that is too long
};

}  // namespace pqsign
