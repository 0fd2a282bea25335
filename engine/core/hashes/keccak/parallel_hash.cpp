#include "engine/core/hashes/keccak/parallel_hash.h"

#include "engine/core/base/compiler.h"

namespace pqsign::keccak {
namespace {

// Section 2.3.1: big-endian, in as few bytes as will do, with their count before or after.
Bytes digits_of(uint64_t value) {
  Bytes digits;
  do {
    digits.insert(digits.begin(), static_cast<uint8_t>(value));
    value >>= 8;
  } while (value != 0);
  return digits;
}

Bytes left_encode(uint64_t value) {
  const Bytes digits = digits_of(value);
  return joined(Bytes(1, static_cast<uint8_t>(digits.size())), digits);
}

Bytes right_encode(uint64_t value) {
  const Bytes digits = digits_of(value);
  return joined(digits, Bytes(1, static_cast<uint8_t>(digits.size())));
}

// Section 3.3, with a function name.
Sponge cshake256(std::string_view name, ByteView customization) {
  constexpr uint8_t cshake_suffix = 0x04;
  Bytes header = left_encode(shake256_rate);
  for (const ByteView string : {as_bytes(name), customization}) {
    append(header, left_encode(8 * string.size()));
    append(header, string);
  }
  header.resize(divide_up<size_t>(header.size(), shake256_rate) * shake256_rate);
  return Sponge(shake256_rate, cshake_suffix).absorb(header);
}

}  // namespace

ParallelHash::ParallelHash(const Absorber& absorber, size_t block_size, ByteView customization)
    : absorber_(absorber), block_size_(block_size), root_(cshake256("ParallelHash", customization)) {
  root_.absorb(left_encode(block_size));
}

void ParallelHash::absorb(ByteView bytes) {
  const size_t run_size = block_size_ * absorber_.lanes;
  while (!bytes.empty()) {
    const ByteView taken = bytes.first(std::min(bytes.size(), run_size - gathered_.size()));
    bytes = bytes.subspan(taken.size());
    if (taken.size() == run_size) {
      absorb_run(taken);
      continue;
    }
    append(gathered_, taken);
    if (gathered_.size() < run_size) continue;
    absorb_run(gathered_);
    gathered_.clear();
  }
}

void ParallelHash::absorb_run(ByteView run) {
  hash_blocks(run, hashes_);
  absorb_hashes(hashes_);
}

void ParallelHash::hash_blocks(ByteView run, Bytes& hashes) const {
  const size_t count = divide_up(run.size(), block_size_);
  hashes.resize(count * block_hash_size);
  const auto block = [&](size_t i) {
    const ByteView rest = run.subspan(i * block_size_);
    return std::array{rest.first(std::min(rest.size(), block_size_))};
  };
  hash_in_lanes(absorber_, count, block, [&](size_t i, ByteView state) {
    std::ranges::copy(state.first(block_hash_size), &hashes[i * block_hash_size]);
  });
}

void ParallelHash::absorb_hashes(ByteView hashes) {
  root_.absorb(hashes);
  blocks_ += hashes.size() / block_hash_size;
}

void ParallelHash::finish(ByteSpan out) {
  absorb_run(gathered_);
  root_.absorb(right_encode(blocks_)).absorb(right_encode(8 * out.size())).squeeze(out);
}

}  // namespace pqsign::keccak
