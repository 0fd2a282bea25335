// Cuts files of certificates or of requests into chunks of whole objects. Only the cutting is serial: each worker reads
// its own part of a large file, or its own small files, and finds the objects there.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>

#include "engine/core/base/failure.h"
#include "engine/io/file.h"
#include "engine/io/shard.h"
#include "formats/lists/record.h"

namespace pqsign {

class ObjectReader;

class Objects {
 public:
  struct Object {
    Label label;  // with the line on which it begins, and its path if there may be several
    size_t start;
    size_t size;
    const Failure* unread;  // why its file could not be read, if it could not
    bool has_an_index;      // by which a shard takes it; any other is an item of every shard
  };

  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }
  size_t size() const { return objects_.size(); }

  // With Reading::InPieces, an object's text may be there only during its own call. The objects are then all known, and
  // their lines are right, only once this has returned.
  void for_each_piece(const std::function<void(std::span<const Object>)>& use);
  size_t expected_size() const { return piece_reader_ != nullptr ? expected_size_ : size(); }

  // A PEM block, DER, or what is left of either.
  std::string_view operator[](const Object& object) const { return text_.view().substr(object.start, object.size); }

 private:
  friend class ObjectReader;

  struct Counts {
    uint64_t lines = 0;
    uint64_t objects = 0;
  };

  TextBuffer text_;
  std::vector<Object> objects_;
  std::vector<std::string_view> found_;
  std::deque<Failure> failures_;

  // It is either some whole files, or part of one.
  std::span<const std::string> paths_;
  bool is_part_ = false;
  bool is_first_part_ = false;
  bool is_last_part_ = false;
  const File* file_ = nullptr;  // from which the worker is to read so many bytes
  uint64_t offset_ = 0;
  size_t unread_ = 0;
  ObjectReader* piece_reader_ = nullptr;  // if it is to do so in pieces
  size_t expected_size_ = 0;

  std::shared_future<Counts> before_;
  std::promise<Counts> after_;
};

class ObjectReader {
 public:
  using Part = Objects;

  // In pieces, a large chunk is used while each part of it is still in the cache: see for_each_piece().
  enum class Reading { Whole, InPieces };

  // "-" is standard input. Unless `names_files`, a label has only a line.
  ObjectReader(std::vector<std::string> paths, bool names_files, Shard shard, Reading reading,
               const Cancellation& cancellation);

  // About `limit` objects; fewer if they are long, or if the producer has no more ready. False at the end. Throws
  // Error.
  bool read(Objects& chunk, size_t limit, const std::stop_token& stop);

  // Makes a chunk ready for use, on any thread. It waits for the chunks before it to be counted.
  void load(Objects& chunk);

  std::optional<double> fraction_read() const;
  std::optional<double> items_left() const;

  // These two are for when every chunk is loaded. The first throws Error if a file has changed since it was opened.
  void confirm_unchanged() const;
  uint64_t items_read() const { return counted_.get().objects; }

 private:
  friend Objects;

  // A file that is not read whole.
  struct Stream {
    explicit Stream(File opened);
    void confirm_unchanged() const;

    File file;
    std::optional<FileStamp> stamp;  // of a regular file
    uint64_t size = 0;               // 0 unless workers can read it
    uint64_t offset = 0;
    SecretBytes ahead;  // read, but not yet in a chunk
    size_t ahead_start = 0;
    bool ended = false;
  };

  bool examine_next_is_small();
  void open_next(const std::stop_token& stop);
  void cut_by_size(Objects& chunk, size_t size);
  void cut_as_it_comes(Objects& chunk, size_t size, const std::stop_token& stop);
  void load_whole_file(Objects& chunk, const std::string& path) const;

  // Where a text lies in its file.
  struct Extent {
    uint64_t lines_before;  // within the chunk
    bool is_first;
    bool is_last;
  };
  uint64_t find_from(Objects& chunk, size_t start, const std::string& path, Extent extent) const;
  void use_pieces(Objects& chunk, const std::function<void(std::span<const Objects::Object>)>& use);
  template <class Find>
  Objects::Counts count(Objects& chunk, Find find);

  const std::vector<std::string> paths_;
  const bool names_files_;
  const Shard shard_;
  const Reading reading_;
  const Cancellation& cancellation_;
  size_t next_path_ = 0;
  std::vector<std::pair<const std::string*, FileStamp>> stamps_;  // of the regular files among the paths so far
  std::deque<Stream> streams_;
  Stream* stream_ = nullptr;  // that of the path before the next
  static constexpr size_t first_guess = 256;
  std::atomic<size_t> usual_size_ = first_guess;  // of an object
  std::shared_future<Objects::Counts> counted_;
};

}  // namespace pqsign
