#include "engine/schemes/falcon/points.h"

#include <algorithm>
#include <cstring>

#include "engine/core/base/secret.h"

namespace pqsign::falcon {

Points::Points(const keccak::Absorber& absorber, const Batch& batch, const uint8_t* salts, size_t stride)
    : absorber_(absorber), batch_(batch), salts_(salts), stride_(stride), states_(batch.items.size()) {
  std::vector<uint32_t> whole;
  whole.reserve(states_.size());
  for (uint32_t i = 0; i < states_.size(); ++i) {
    declassify(salt(i), salt_size);  // it is published in the signature
    if (batch.items[i].form == MessageForm::Whole) {
      whole.push_back(i);
    } else {
      std::memcpy(&states_[i], salt(i) + salt_size, state_size);
    }
  }
  keccak::hash_in_lanes(
      absorber, whole.size(),
      [&](size_t i) {
        return std::array{ByteView(salt(whole[i]), salt_size), batch.message(batch.items[whole[i]])};
      },
      [&](size_t i, ByteView state) { std::memcpy(&states_[whole[i]], state.data(), state_size); });
}

Points::~Points() = default;

const uint8_t* Points::salt(uint32_t item) const {
  const Item& found = batch_.items[item];
  return found.form == MessageForm::Hashed ? batch_.message(found).data() : salts_ + item * stride_;
}

void Points::sample(std::span<const uint32_t> items, int16_t* out, size_t lanes) const {
  for (size_t first = 0; first < items.size(); first += absorber_.lanes) {
    sample_together(items.subspan(first, std::min<size_t>(absorber_.lanes, items.size() - first)), out + first, lanes);
  }
}

void Points::sample_together(std::span<const uint32_t> items, int16_t* out, size_t lanes) const {
  const size_t width = absorber_.lanes;
  alignas(64) std::array<uint64_t, size_t{keccak::state_words} * keccak::max_lanes> states{};
  for (size_t lane = 0; lane < items.size(); ++lane) {
    for (size_t w = 0; w < keccak::state_words; ++w) states[w * width + lane] = states_[items[lane]][w];
  }
  static constexpr std::array<uint8_t, keccak::shake256_rate> zeros{};  // absorbing these only permutes
  std::array<const uint8_t*, keccak::max_lanes> nothing{};
  nothing.fill(zeros.data());

  const size_t end = batch_.algorithm.set * lanes;
  std::array<size_t, keccak::max_lanes> filled{};
  for (;; absorber_.absorb(states.data(), nothing.data(), 1)) {
    bool complete = true;
    for (size_t lane = 0; lane < items.size(); ++lane) {
      size_t at = filled[lane];
      for (size_t w = 0; w < keccak::shake256_rate / 8 && at < end; ++w) {
        const uint64_t words = __builtin_bswap64(states[w * width + lane]);
        PQ_UNROLL
        for (int shift = 48; shift >= 0; shift -= 16) {
          const auto word = static_cast<uint16_t>(words >> shift);
          out[at + lane] = point_coefficient(word);
          at += lanes & -static_cast<size_t>(word < word_limit);
        }
      }
      filled[lane] = at;
      complete &= at >= end;
    }
    if (complete) return;
  }
}

}  // namespace pqsign::falcon
