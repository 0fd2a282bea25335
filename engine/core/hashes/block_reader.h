// Cuts a message that arrives in pieces into the whole blocks that a lane takes.
#pragma once

#include "engine/core/hashes/keccak/lane_hasher.h"

namespace pqsign {

// Only a block that straddles pieces, and the padded end, are copied. A Padding supplies:
//
//   block_size, room                          the most that the padded end can take
//   size_t pad(end, filled, message_size)     pads after the first `filled` bytes, and gives the size of the result
template <class Padding>
class BlockReader {
 public:
  // At least one block, unless the message has been taken to its end.
  ByteView blocks(keccak::Messages& messages, int lane) {
    if (!ready_.empty() || padded_) return ready_;
    if (piece_.size() >= block_size) return ready_ = take(piece_.size() / block_size * block_size);

    for (size_t filled = 0; filled < block_size;) {
      if (piece_.empty()) piece_ = messages.read(lane);
      if (piece_.empty()) {
        padded_ = true;
        return ready_ = ByteView(joined_).first(Padding::pad(joined_, filled, taken_));
      }
      const ByteView part = take(std::min(piece_.size(), block_size - filled));
      std::ranges::copy(part, &joined_[filled]);
      filled += part.size();
    }
    return ready_ = ByteView(joined_).first(block_size);
  }

  void advance(size_t blocks) { ready_ = ready_.subspan(blocks * block_size); }
  bool ended() const { return padded_ && ready_.empty(); }

  void restart() {
    padded_ = false;
    taken_ = 0;
  }

 private:
  static constexpr size_t block_size = Padding::block_size;

  ByteView take(size_t count) {
    const ByteView taken = piece_.first(count);
    piece_ = piece_.subspan(count);
    taken_ += count;
    return taken;
  }

  ByteView piece_;
  ByteView ready_;
  std::array<uint8_t, Padding::room> joined_{};
  uint64_t taken_ = 0;
  bool padded_ = false;
};

// Calls `absorb(data, blocks)` with as many blocks as every busy lane has at hand. Idle lanes repeat a busy one's data.
template <class Padding, size_t Lanes, class Absorb>
void absorb_together(std::array<BlockReader<Padding>, Lanes>& readers, const std::array<bool, Lanes>& busy,
                     keccak::Messages& messages, Absorb absorb) {
  std::array<const uint8_t*, Lanes> data{};
  const uint8_t* any = nullptr;
  size_t count = SIZE_MAX;
  for (size_t lane = 0; lane < Lanes; ++lane) {
    if (!busy[lane]) continue;
    const ByteView blocks = readers[lane].blocks(messages, static_cast<int>(lane));
    any = data[lane] = blocks.data();
    count = std::min(count, blocks.size() / Padding::block_size);
  }
  std::ranges::replace(data, static_cast<const uint8_t*>(nullptr), any);

  absorb(data.data(), count);
  for (size_t lane = 0; lane < Lanes; ++lane) {
    if (busy[lane]) readers[lane].advance(count);
  }
}

}  // namespace pqsign
