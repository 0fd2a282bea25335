#include "engine/io/gzip_reader.h"

#include <fmt/core.h>
#include <zlib.h>

namespace pqsign {

void GzipReader::EndStream::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

GzipReader::GzipReader(const File& file) : file_(file), input_(size_t{128} << 10), stream_(new z_stream{}) {
  constexpr int gzip_only = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
}

size_t GzipReader::read_some(ByteSpan buffer, const std::stop_token& stop) {
  stream_->next_out = buffer.data();
  stream_->avail_out = buffer.size();
  while (stream_->avail_out == buffer.size()) {
    if (stream_->avail_in == 0) {
      stream_->next_in = input_.data();
      stream_->avail_in = file_.read_some(input_, stop);
    }
    if (after_member_ && stream_->avail_in == 0) return 0;
    if (after_member_) inflateReset(stream_.get());

    const int result = inflate(stream_.get(), Z_NO_FLUSH);
    after_member_ = result == Z_STREAM_END;
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result == Z_OK || result == Z_STREAM_END) continue;
    throw InputError(fmt::format("{} is not a sound gzip file: {}", file_.name(),
                                 stream_->msg != nullptr ? stream_->msg : "it is cut short"),
                     "a log whose name ends in .gz is read as gzip");
  }
  return buffer.size() - stream_->avail_out;
}

}  // namespace pqsign
