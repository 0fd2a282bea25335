#include "engine/core/hashes/keccak/lane_hasher.h"

#include <algorithm>
#include <limits>

#include "engine/core/base/secret.h"

namespace pqsign::keccak {
namespace {

constexpr size_t rate = shake256_rate;

// Cuts one message into whole blocks. Only a block that straddles pieces, and the padded last one, are copied.
class BlockReader {
 public:
  // At least one block, unless the message has been absorbed to its end.
  ByteView blocks(Messages& messages, int lane) {
    if (!ready_.empty() || padded_) return ready_;
    if (piece_.size() >= rate) {
      ready_ = take(piece_.size() / rate * rate);
      return ready_;
    }
    for (size_t filled = 0; filled < rate;) {
      if (piece_.empty()) piece_ = messages.read(lane);
      if (piece_.empty()) {
        pad_from(filled);
        break;
      }
      const ByteView part = take(std::min(piece_.size(), rate - filled));
      std::ranges::copy(part, &joined_[filled]);
      filled += part.size();
    }
    ready_ = joined_;
    return ready_;
  }

  void advance(size_t blocks) { ready_ = ready_.subspan(blocks * rate); }
  bool ended() const { return padded_ && ready_.empty(); }
  void restart() { padded_ = false; }

 private:
  ByteView take(size_t count) {
    const ByteView taken = piece_.first(count);
    piece_ = piece_.subspan(count);
    return taken;
  }

  void pad_from(size_t filled) {
    std::fill(&joined_[filled], joined_.end(), 0);
    joined_[filled] = shake_suffix;
    joined_.back() |= final_pad_bit;
    padded_ = true;
  }

  ByteView piece_;
  ByteView ready_;
  std::array<uint8_t, rate> joined_{};
  bool padded_ = false;
};

class Lanes {
 public:
  void run(const Absorber& absorber, Messages& messages) {
    width_ = absorber.lanes;
    int busy_count = 0;
    while (busy_count < width_ && messages.start(busy_count)) busy_[busy_count++] = true;
    while (busy_count > 1) {
      absorb_together(absorber, messages);
      for (int lane = 0; lane < width_; ++lane) {
        if (!busy_[lane] || !readers_[lane].ended()) continue;
        take_state(lane);
        busy_[lane] = finish(messages, lane);
        if (!busy_[lane]) --busy_count;
      }
    }
    if (busy_count == 1) {
      const auto lane = static_cast<int>(std::ranges::find(busy_, true) - busy_.begin());
      do {
        take_state(lane);
        absorb_alone(absorber, messages, lane);
      } while (finish(messages, lane));
    }
  }

 private:
  // Absorbs as many blocks as every busy lane has at hand. Idle lanes repeat a busy one's data.
  void absorb_together(const Absorber& absorber, Messages& messages) {
    std::array<const uint8_t*, max_lanes> data{};
    const uint8_t* any = nullptr;
    size_t size = std::numeric_limits<size_t>::max();
    for (int lane = 0; lane < width_; ++lane) {
      if (!busy_[lane]) continue;
      const ByteView blocks = readers_[lane].blocks(messages, lane);
      any = data[lane] = blocks.data();
      size = std::min(size, blocks.size());
    }
    std::ranges::replace(data, static_cast<const uint8_t*>(nullptr), any);
    absorber.absorb(states_.data(), data.data(), size / rate);
    for (int lane = 0; lane < width_; ++lane) {
      if (busy_[lane]) readers_[lane].advance(size / rate);
    }
  }

  void absorb_alone(const Absorber& absorber, Messages& messages, int lane) {
    while (!readers_[lane].ended()) {
      const ByteView blocks = readers_[lane].blocks(messages, lane);
      const uint8_t* data = blocks.data();
      absorber.absorb_one(taken_.data(), &data, blocks.size() / rate);
      readers_[lane].advance(blocks.size() / rate);
    }
  }

  // Moves a lane's state out, and leaves zeros for its next message.
  void take_state(int lane) {
    for (int w = 0; w < state_words; ++w) taken_[w] = std::exchange(states_[w * width_ + lane], 0);
  }

  // Hands over the state taken. True if the lane has another message.
  bool finish(Messages& messages, int lane) {
    messages.finish(lane, {reinterpret_cast<const uint8_t*>(taken_.data()), sizeof taken_});
    readers_[lane].restart();
    return messages.start(lane);
  }

  alignas(64) std::array<uint64_t, size_t{state_words} * max_lanes> states_{};
  State taken_{};
  std::array<BlockReader, max_lanes> readers_{};
  std::array<bool, max_lanes> busy_{};
  int width_ = 0;
};

}  // namespace

constexpr Absorber portable_absorber = {1, absorb_one<OneLane>, absorb_one<OneLane>};

void hash_in_lanes(const Absorber& absorber, Messages& messages) {
  Secret<Lanes> lanes;
  lanes.value.run(absorber, messages);
}

}  // namespace pqsign::keccak
