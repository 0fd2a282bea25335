#include "engine/device/parallel_digest.h"

#include "engine/core/base/pipeline.h"

namespace pqsign {
namespace {

// A job for the pipeline.
class SharedDigest {
 public:
  struct Chunk {
    uint64_t begin = 0;
    uint64_t end = 0;
    Bytes hashes;
  };

  SharedDigest(const keccak::Absorber& absorber, unsigned threads, uint64_t size, const ReadPart& read)
      : hash_(absorber), threads_(threads), size_(size), read_(read) {}

  unsigned workers() const { return threads_; }

  bool read(Chunk& chunk, const std::stop_token& /*stop*/) {
    chunk.begin = next_;
    chunk.end = next_ = std::min(size_, next_ + chunk_size);
    return chunk.begin < chunk.end;
  }

  auto make_worker() const {
    return [this, buffer = Bytes(), hashes = Bytes()](Chunk& chunk) mutable {
      chunk.hashes.clear();
      for (uint64_t offset = chunk.begin; offset < chunk.end; offset += run_size) {
        buffer.resize(std::min(run_size, chunk.end - offset));
        read_(offset, buffer);
        hash_.hash_blocks(buffer, hashes);
        append(chunk.hashes, hashes);
      }
    };
  }

  void write(const Chunk& chunk) { hash_.absorb_hashes(chunk.hashes); }

  Digest finish() {
    Digest digest{&parallelhash256()};
    hash_.finish(digest.bytes);
    return digest;
  }

 private:
  // A run fills the lanes, and stays in the second-level cache between its reading and its hashing.
  static constexpr uint64_t run_size = keccak::max_lanes * keccak::ParallelHash::usual_block_size;
  static constexpr uint64_t chunk_size = 8 * run_size;

  keccak::ParallelHash hash_;
  const unsigned threads_;
  const uint64_t size_;
  const ReadPart& read_;
  uint64_t next_ = 0;
};

}  // namespace

Digest parallel_digest(const keccak::Absorber& absorber, unsigned threads, uint64_t size, const ReadPart& read) {
  SharedDigest job(absorber, threads, size, read);
  Pipeline(job).run();
  return job.finish();
}

}  // namespace pqsign
