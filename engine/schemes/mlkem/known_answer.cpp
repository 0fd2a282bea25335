#include <numeric>

#include "engine/core/scheme/backend.h"
#include "engine/schemes/mlkem/row.h"

namespace pqsign::mlkem {
namespace {

// The first 8 bytes, little-endian, of SHAKE256 of a ciphertext, its secret, and the secret once the lowest bit of its
// last byte is changed. The seed is 00 01 ... 3f, and m its first half. OpenSSL made them, with hexseed and hexikme.
uint64_t known_answer(const Algorithm& algorithm) {
  if (algorithm.set == MlKem512::set) return 0xa348137b5bc388f7;
  if (algorithm.set == MlKem768::set) return 0xe3415fc67f80d673;
  return 0x0f327b9f13a5c0bb;
}

}  // namespace

bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  constexpr size_t copies = keccak::max_lanes;
  std::array<uint8_t, key_seed_size> counting{};
  std::iota(counting.begin(), counting.end(), 0);
  Bytes seeds;
  Bytes randomness;
  std::vector<uint32_t> items;
  for (uint32_t i = 0; i < copies; ++i) {
    append(seeds, counting);
    append(randomness, ByteView(counting).first(seed_size));
    items.push_back(i);
  }
  Bytes public_keys(copies * algorithm.public_key_size);
  Bytes private_keys(copies * algorithm.private_key_size);
  backend.generate({algorithm, seeds, public_keys, private_keys});

  Bytes ciphertexts(copies * algorithm.ciphertext_size);
  Bytes sent(copies * seed_size);
  Bytes received(sent.size());
  Bytes rejected(sent.size());
  backend.encapsulate({algorithm, items, public_keys}, randomness, ciphertexts, sent);
  backend.decapsulate({algorithm, items, private_keys}, ciphertexts, received);
  Bytes changed = ciphertexts;
  for (size_t i = 0; i < copies; ++i) element(ByteSpan(changed), i, algorithm.ciphertext_size).back() ^= 1;
  backend.decapsulate({algorithm, items, private_keys}, changed, rejected);

  bool passed = received == sent;
  for (size_t i = 0; i < copies; ++i) {
    keccak::Sponge sponge = keccak::shake256().absorb(element(ByteView(ciphertexts), i, algorithm.ciphertext_size));
    sponge.absorb(element(ByteView(sent), i, seed_size)).absorb(element(ByteView(rejected), i, seed_size));
    passed &= std::bit_cast<uint64_t>(sponge.squeeze<8>()) == known_answer(algorithm);
  }
  return passed;
}

}  // namespace pqsign::mlkem
