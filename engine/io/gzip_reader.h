// Reads what a gzip file holds (RFC 1952), through zlib.
#pragma once

#include <memory>

#include "engine/io/file.h"

struct z_stream_s;

namespace pqsign {

inline bool has_gzip_name(std::string_view path) { return path.ends_with(".gz"); }

class GzipReader {
 public:
  // From where the file stands.
  explicit GzipReader(const File& file);

  // Returns 0 at the end. Members that follow one another are joined, as zcat joins them. Throws InputError if the file
  // is damaged, is cut short, or has anything else in it.
  size_t read_some(ByteSpan buffer, const std::stop_token& stop);

 private:
  struct EndStream {
    void operator()(z_stream_s* stream) const;
  };

  const File& file_;
  Bytes input_;
  std::unique_ptr<z_stream_s, EndStream> stream_;
  bool after_member_ = false;
};

}  // namespace pqsign
