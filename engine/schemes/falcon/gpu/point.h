// HashToPoint (Algorithm 3) in one thread.
#pragma once

#include "engine/core/gpu/sponge.h"
#include "engine/core/scheme/batch.h"
#include "engine/schemes/falcon/gpu/layout.h"
#include "engine/schemes/falcon/message.h"

namespace pqsign::falcon::gpu {

struct Messages {
  uint32_t count;
  const Item* items;
  const uint8_t* bytes;

  // The item's own salt, if it brings one.
  PQ_DEVICE const uint8_t* salt(uint32_t index, const uint8_t* otherwise) const {
    return items[index].form == MessageForm::Hashed ? bytes + items[index].offset : otherwise;
  }

  // Calls `put(i, coefficient)` for each i in turn. `salt` is as salt() gives it.
  template <class P, class Put>
  PQ_DEVICE void hash_to_point(uint32_t index, const uint8_t* salt, Put put) const {
    const Item item = items[index];
    const uint8_t* message = bytes + item.offset;
    Sponge sponge;
    if (item.form == MessageForm::Hashed) {
      PQ_UNROLL
      for (int w = 0; w < keccak::state_words; ++w) sponge.words[w] = load_unaligned_word(message + salt_size + 8 * w);
    } else {
      sponge.shake256(salt_size + item.size, [&](uint32_t offset) {
        return load_unaligned_word(offset < salt_size ? salt + offset : message + (offset - salt_size));
      });
    }
    for (int filled = 0;; sponge.permute()) {
      PQ_UNROLL
      for (int k = 0; k < 4 * shake256_words; ++k) {
        const auto bytes_of_word = static_cast<uint32_t>(sponge.words[k / 4] >> k % 4 * 16);
        const uint32_t word = (bytes_of_word & 255) << 8 | (bytes_of_word >> 8 & 255);
        if (word < word_limit && filled < P::n) put(filled++, point_coefficient(word));
      }
      if (filled == P::n) return;
    }
  }
};

}  // namespace pqsign::falcon::gpu
