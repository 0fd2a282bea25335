#include "engine/core/scheme/known_answer.h"

#include <numeric>

#include "engine/core/scheme/message.h"

namespace pqsign {
namespace {

Bytes counting(size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

Bytes framed_message(const Algorithm& algorithm) {
  const Frame frame(algorithm, {});
  const Bytes message = counting(32);
  if (frame.digest == nullptr) return joined(frame.header.view(), message);
  return joined(frame.header.view(), Hasher().digest(*frame.digest, message).view());
}

bool signs_with_keys(Backend& backend, const Algorithm& algorithm, const KnownAnswer& answer, ByteView public_keys,
                     ByteView private_keys) {
  const Bytes message = framed_message(algorithm);
  const size_t checks = std::max<size_t>(answer.copies, 2);  // a good signature and a changed one
  const std::vector<Item> items(checks, {0, 0, static_cast<uint32_t>(message.size()), MessageForm::Whole});
  Bytes randomness;
  for (size_t i = 0; i < answer.copies; ++i) append(randomness, counting(algorithm.randomness_size));
  Bytes made(answer.copies * algorithm.signature_size);
  backend.sign({algorithm, std::span(items).first(answer.copies), message, public_keys, private_keys}, randomness,
               made);

  const ByteView first = element(ByteView(made), 0, algorithm.signature_size);
  bool passed = std::bit_cast<uint64_t>(keccak::shake256().absorb(first).squeeze<8>()) == answer.digest;
  for (size_t i = 1; i < answer.copies; ++i) {
    passed &= std::ranges::equal(element(ByteView(made), i, first.size()), first);
  }

  Bytes signatures;
  Bytes expected(checks);
  for (size_t i = 0; i < checks; ++i) {
    append(signatures, first);
    expected[i] = i % 2;
    if (expected[i] == 0) signatures[i * first.size() + 100 * i % first.size()] ^= 1;
  }
  Bytes verdicts(checks);
  backend.verify({algorithm, items, message, public_keys, private_keys}, signatures, verdicts);
  return passed && verdicts == expected;
}

}  // namespace

bool signs_known_answer(Backend& backend, const Algorithm& algorithm, const KnownAnswer& answer) {
  Bytes public_key(algorithm.public_key_size);
  Bytes private_key(algorithm.private_key_size);
  backend.generate({algorithm, counting(algorithm.seed_size), public_key, private_key});
  if (!signs_with_keys(backend, algorithm, answer, public_key, private_key)) return false;
  return !answer.also_with_two_keys ||
         signs_with_keys(backend, algorithm, answer, joined(public_key, public_key), joined(private_key, private_key));
}

}  // namespace pqsign
