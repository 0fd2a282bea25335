#include "engine/core/hashes/sha2/batch_hasher.h"

#include <cstring>

#include "engine/core/base/compiler.h"
#include "engine/core/hashes/sha2/constants.h"

namespace pqsign::sha2 {
namespace {

template <class Word>
constexpr size_t block_size = 16 * sizeof(Word);

// The prefix and the message are followed by a byte for the 1 bit, and by two words for the length.
template <class Word>
size_t padded_blocks(ByteView message) {
  return divide_up(1 + message.size() + 1 + 2 * sizeof(Word), block_size<Word>);
}

// FIPS 180-4, section 5.1. `out` holds zeros.
void pad(uint8_t prefix, ByteView message, ByteSpan out) {
  out[0] = prefix;
  std::ranges::copy(message, &out[1]);
  out[1 + message.size()] = 0x80;
  const uint64_t bits = __builtin_bswap64(8 * (1 + message.size()));
  std::memcpy(out.last(sizeof bits).data(), &bits, sizeof bits);
}

}  // namespace

BatchHasher::BatchHasher(const DigestAlgorithm& algorithm, const Kernels* kernels) : algorithm_(algorithm) {
  if (kernels == nullptr) return;
  if (algorithm.name == "sha256") kernel_ = &kernels->sha256;
  if (algorithm.name == "sha384" || algorithm.name == "sha512") kernel_ = &kernels->sha512;
  start_ = algorithm.name == "sha384" ? sha384_start : sha512_start;
}

void BatchHasher::hash(uint8_t prefix, std::span<const ByteView> messages, ByteSpan digests) {
  const Batch batch{prefix, messages, digests};
  if (kernel_ == nullptr) {
    for (size_t i = 0; i < messages.size(); ++i) hash_alone(batch, i);
  } else if (algorithm_.size == 8 * sizeof(uint32_t)) {
    hash_in_groups<uint32_t>(batch);
  } else {
    hash_in_groups<uint64_t>(batch);
  }
}

template <class Word>
void BatchHasher::hash_in_groups(const Batch& batch) {
  for (size_t i = 0; i < batch.messages.size(); ++i) {
    const size_t blocks = padded_blocks<Word>(batch.messages[i]);
    if (blocks > most_blocks) {
      hash_alone(batch, i);
      continue;
    }
    Group& group = groups_[blocks - 1];
    group.members[group.size++] = i;
    if (group.size == kernel_->lanes) hash_group<Word>(batch, group, blocks);
  }
  for (size_t blocks = 1; blocks <= most_blocks; ++blocks) {
    Group& rest = groups_[blocks - 1];
    if (rest.size > kernel_->lanes / 4) hash_group<Word>(batch, rest, blocks);
    while (rest.size > 0) hash_alone(batch, rest.members[--rest.size]);
  }
}

template <class Word>
void BatchHasher::hash_group(const Batch& batch, Group& group, size_t blocks) {
  const size_t count = std::exchange(group.size, 0);
  const size_t padded_size = blocks * block_size<Word>;
  std::fill_n(padded_.begin(), count * padded_size, 0);
  for (size_t lane = 0; lane < count; ++lane) {
    pad(batch.prefix, batch.messages[group.members[lane]], element(ByteSpan(padded_), lane, padded_size));
  }

  alignas(widest_vector) Word words[8 * widest_vector / sizeof(Word)];
  kernel_->hash(start_, padded_.data(), blocks, reinterpret_cast<uint8_t*>(words));
  const size_t lanes = kernel_->lanes;
  const size_t digest_size = algorithm_.size;
  for (size_t lane = 0; lane < count; ++lane) {
    uint8_t* digest = element(batch.digests, group.members[lane], digest_size).data();
    for (size_t i = 0; i < digest_size / sizeof(Word); ++i) {
      std::memcpy(digest + i * sizeof(Word), &words[i * lanes + lane], sizeof(Word));
    }
  }
}

void BatchHasher::hash_alone(const Batch& batch, size_t index) {
  hasher_.start(algorithm_);
  hasher_.update({&batch.prefix, 1});
  hasher_.update(batch.messages[index]);
  const Digest digest = hasher_.finish();
  std::ranges::copy(digest.view(), element(batch.digests, index, algorithm_.size).begin());
}

}  // namespace pqsign::sha2
