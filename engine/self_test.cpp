#include "engine/self_test.h"

#include <algorithm>
#include <numeric>

#include "engine/error.h"
#include "engine/keccak/lane_hasher.h"
#include "engine/mldsa/message.h"
#include "engine/mlkem/known_answer.h"

namespace pqsign {
namespace {

// The first 8 bytes, little-endian, of SHAKE256 of a pure signature with no context, where the seed, the message and
// rnd are all 00 01 ... 1f. OpenSSL made them, with the options hexseed and hextest-entropy.
uint64_t known_answer(const Algorithm& algorithm) {
  if (algorithm.set == 44) return 0xef1b1e8cbd243ee8;
  if (algorithm.set == 65) return 0x71d5b5a42ddc0710;
  return 0xceb74f46d60a1a8a;
}

bool mldsa_gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  std::array<uint8_t, 32> counting{};
  std::iota(counting.begin(), counting.end(), 0);
  Bytes public_key(algorithm.public_key_size);
  Bytes private_key(algorithm.private_key_size);
  backend.generate({algorithm, counting, public_key, private_key});

  constexpr size_t copies = keccak::max_lanes;  // so that every lane is tested
  Bytes message;
  append(message, mldsa::MessageHeader({}, nullptr).view());
  append(message, counting);
  const std::vector<Item> items(copies, {0, 0, static_cast<uint32_t>(message.size()), MessageForm::Whole});
  const Batch batch{algorithm, items, message, public_key, private_key};
  Bytes randomness;
  for (size_t i = 0; i < copies; ++i) append(randomness, counting);
  Bytes signatures(copies * algorithm.signature_size);
  backend.sign(batch, randomness, signatures);

  bool passed = true;
  Bytes expected(copies);
  for (size_t i = 0; i < copies; ++i) {
    const ByteSpan signature = element(ByteSpan(signatures), i, algorithm.signature_size);
    passed &= std::bit_cast<uint64_t>(keccak::shake256().absorb(signature).squeeze<8>()) == known_answer(algorithm);
    expected[i] = i % 2;
    if (expected[i] == 0) signature[100 * i] ^= 1;
  }
  Bytes verdicts(copies);
  backend.verify(batch, signatures, verdicts);
  return passed && verdicts == expected;
}

}  // namespace

void self_test(Backend& backend, const Algorithm& algorithm) {
  const auto passes = algorithm.scheme == Scheme::MlKem ? mlkem::gives_known_answers : mldsa_gives_known_answers;
  if (!passes(backend, algorithm)) {
    throw DeviceError(backend.info().name + " failed its known-answer test for " + std::string(algorithm.name),
                      "the device or this build is faulty; use another with --device");
  }
}

}  // namespace pqsign
