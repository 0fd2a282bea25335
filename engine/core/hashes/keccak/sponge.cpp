#include "engine/core/hashes/keccak/sponge.h"

#include <algorithm>
#include <cassert>

namespace pqsign::keccak {

void permute(State& state) { permute<OneLane>(state.data()); }

Sponge& Sponge::absorb(ByteView bytes) {
  assert(!squeezing_);
  while (!bytes.empty()) {
    const size_t count = std::min(bytes.size(), rate_ - position_);
    uint8_t* into = state_bytes() + position_;
    for (size_t i = 0; i < count; ++i) into[i] ^= bytes[i];
    bytes = bytes.subspan(count);
    position_ += count;
    if (position_ == rate_) {
      permute(state_);
      position_ = 0;
    }
  }
  return *this;
}

ByteView Sponge::finish() {
  assert(!squeezing_);
  state_bytes()[position_] ^= suffix_;
  state_bytes()[rate_ - 1] ^= final_pad_bit;
  permute(state_);
  position_ = 0;
  squeezing_ = true;
  return {state_bytes(), sizeof state_};
}

void Sponge::squeeze(ByteSpan out) {
  if (!squeezing_) finish();
  while (!out.empty()) {
    if (position_ == rate_) {
      permute(state_);
      position_ = 0;
    }
    const size_t count = std::min(out.size(), rate_ - position_);
    std::copy_n(state_bytes() + position_, count, out.begin());
    out = out.subspan(count);
    position_ += count;
  }
}

}  // namespace pqsign::keccak
