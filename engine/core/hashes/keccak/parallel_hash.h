// ParallelHash256 (SP 800-185, section 6): each block of the message is hashed by itself, and then those hashes are.
#pragma once

#include "engine/core/hashes/keccak/lane_hasher.h"

namespace pqsign::keccak {

// Call absorb() or absorb_hashes() any number of times, and then finish().
class ParallelHash {
 public:
  static constexpr size_t usual_block_size = 65536;
  static constexpr size_t block_hash_size = 64;

  explicit ParallelHash(const Absorber& absorber, size_t block_size = usual_block_size, ByteView customization = {});

  // Pieces of any size will do: it gathers a block for each lane.
  void absorb(ByteView bytes);

  // The hashes of the blocks of `run`, of which only the message's last may be short. Any thread may call this at any
  // time, so that many share one message.
  void hash_blocks(ByteView run, Bytes& hashes) const;

  // Takes those, in the message's order, in place of absorb().
  void absorb_hashes(ByteView hashes);

  // The size of `out` goes into the hash.
  void finish(ByteSpan out);

 private:
  void absorb_run(ByteView run);

  const Absorber& absorber_;
  const size_t block_size_;
  Sponge root_;
  uint64_t blocks_ = 0;
  Bytes gathered_;
  Bytes hashes_;
};

}  // namespace pqsign::keccak
