// Key generation on one core. Secrets are left on the stack: callers hold a StackWiper.
#pragma once

#include <memory>

#include "engine/core/base/secret.h"
#include "engine/schemes/falcon/keygen/generator.h"

namespace pqsign::falcon::keygen {

// A ScalarRun in the vectors of lane type L, which multiply the even and the odd values apart.
template <class L>
class LaneRun {
  static constexpr int vectors = 4;

 public:
  static constexpr int size = vectors * L::width;

  PQ_INLINE void add(int32_t factor, const int32_t* values) {
    const Vec factors = Vec{} + factor;
    PQ_UNROLL
    for (int i = 0; i < 2 * vectors; ++i) {
      Vec loaded;
      std::memcpy(&loaded, values + i / 2 * L::width + i % 2, sizeof loaded);
      sums_[i] += L::multiply_even(factors, loaded);
    }
  }

  PQ_INLINE void add_to(int64_t* totals) const {
    PQ_UNROLL
    for (int i = 0; i < size; ++i) totals[i] += sums_[i / L::width * 2 + i % 2][i % L::width / 2];
  }

 private:
  using Vec = typename L::Vec;

  typename L::Word sums_[2 * vectors] = {};
};

// The team of one; see team.h.
template <class Isa>
struct Core {
  using Lanes = Isa;
  using Run = std::conditional_t<std::is_same_v<Isa, keccak::OneLane>, ScalarRun<8>, LaneRun<Isa>>;

  template <class Step>
  PQ_INLINE static void each(int count, Step step) {
    for (int i = 0; i < count; ++i) step(i);
  }

  template <class Step>
  PQ_INLINE static void each(int rows, int columns, Step step) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) step(row, column);
    }
  }

  PQ_INLINE static void sync() {}
  PQ_INLINE static bool leads() { return true; }
  PQ_INLINE static bool declassified(bool verdict) { return pqsign::declassified(verdict); }
};

// One key pair for each seed. `private_keys` may be empty. False if some seed gave no key.
template <class Isa, class P>
bool generate(ByteView seeds, ByteSpan public_keys, ByteSpan private_keys) {
  // Types of this instruction set's own, so that the code that holds them is linked apart.
  struct Near : NearMemory<P> {};
  struct Far : FarMemory<P> {};
  const auto near = std::make_unique<Secret<Near>>();
  const auto far = std::make_unique<Secret<Far>>();
  Generator<Core<Isa>, P> generator(near->value, far->value);
  for (size_t key = 0; key < seeds.size() / seed_size; ++key) {
    uint8_t* private_key = private_keys.empty() ? nullptr : &private_keys[key * P::private_key_size];
    if (!generator.generate(&seeds[key * seed_size], max_candidates, &public_keys[key * P::public_key_size],
                            private_key)) {
      return false;
    }
  }
  declassify(public_keys.data(), public_keys.size());  // they are meant to be published
  return true;
}

}  // namespace pqsign::falcon::keygen
