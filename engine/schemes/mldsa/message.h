// How a user's message becomes the M' and the mu that ML-DSA signs (FIPS 204, Algorithms 2 to 5).
#pragma once

#include <algorithm>
#include <cassert>

#include "engine/core/digest.h"
#include "engine/core/keccak/sponge.h"
#include "engine/schemes/mldsa/parameters.h"

namespace pqsign::mldsa {

constexpr size_t max_context_size = 255;

using Hash = std::array<uint8_t, hash_size>;

// tr, which mu = H(tr, M') begins with.
inline Hash public_key_hash(ByteView public_key) { return keccak::shake256().absorb(public_key).squeeze<hash_size>(); }

// The bytes of M' that come before the message or, if there is a `prehash`, before the message's digest.
class MessageHeader {
 public:
  MessageHeader(ByteView context, const DigestAlgorithm* prehash) {
    assert(context.size() <= max_context_size);
    add(std::to_array<uint8_t>({prehash != nullptr, static_cast<uint8_t>(context.size())}));
    add(context);
    if (prehash != nullptr) {
      add(std::to_array<uint8_t>({0x06, 0x09, 0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02, prehash->nist_number}));
    }
  }

  ByteView view() const { return ByteView(bytes_).first(size_); }

 private:
  void add(ByteView bytes) {
    std::ranges::copy(bytes, bytes_.begin() + size_);
    size_ += bytes.size();
  }

  std::array<uint8_t, 2 + max_context_size + 11> bytes_;
  size_t size_ = 0;
};

}  // namespace pqsign::mldsa
