#include "engine/core/hashes/keccak/lane_hasher.h"

#include <algorithm>

#include "engine/core/base/secret.h"
#include "engine/core/hashes/block_reader.h"

namespace pqsign::keccak {
namespace {

constexpr size_t rate = shake256_rate;

struct ShakePadding {
  static constexpr size_t block_size = rate;
  static constexpr size_t room = rate;

  static size_t pad(ByteSpan end, size_t filled, uint64_t /*message_size*/) {
    std::ranges::fill(end.subspan(filled), 0);
    end[filled] = shake_suffix;
    end.back() |= final_pad_bit;
    return end.size();
  }
};

class Lanes {
 public:
  void run(const Absorber& absorber, Messages& messages) {
    width_ = absorber.lanes;
    int busy_count = 0;
    while (busy_count < width_ && messages.start(busy_count)) busy_[busy_count++] = true;
    while (busy_count > 1) {
      absorb_together(readers_, busy_, messages, [&](const uint8_t* const* data, size_t blocks) {
        absorber.absorb(states_.data(), data, blocks);
      });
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
  std::array<BlockReader<ShakePadding>, max_lanes> readers_{};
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
