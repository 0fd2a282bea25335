#include "engine/device/self_test.h"

#include <algorithm>
#include <numeric>

#include "engine/core/error.h"
#include "engine/core/keccak/lane_hasher.h"
#include "engine/device/message.h"
#include "engine/schemes/mlkem/known_answer.h"

namespace pqsign {
namespace {

// The first 8 bytes, little-endian, of SHAKE256 of a signature as a back end gives it, where the seed, the message of
// 32 bytes and the randomness are all 00 01 02 and so on. OpenSSL made ML-DSA's, with the options hexseed and
// hextest-entropy. Falcon leaves its use of randomness open, so its answers are those of the tests' textbook form.
uint64_t known_answer(const Algorithm& algorithm) {
  if (algorithm.set == 44) return 0xef1b1e8cbd243ee8;
  if (algorithm.set == 65) return 0x71d5b5a42ddc0710;
  if (algorithm.set == 87) return 0xceb74f46d60a1a8a;
  return algorithm.set == 512 ? 0x22479b4c4e4b0592 : 0x2e562767b179415c;
}

Bytes counting(size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

bool signs_known_answers(Backend& backend, const Algorithm& algorithm, ByteView public_keys, ByteView private_keys) {
  constexpr size_t copies = keccak::max_lanes;  // so that every lane is tested
  const Bytes message = joined(header_for(algorithm, mldsa::MessageHeader({}, nullptr).view()), counting(32));
  const std::vector<Item> items(copies, {0, 0, static_cast<uint32_t>(message.size()), MessageForm::Whole});
  const Batch batch{algorithm, items, message, public_keys, private_keys};
  Bytes randomness;
  for (size_t i = 0; i < copies; ++i) append(randomness, counting(algorithm.randomness_size));
  Bytes signatures(copies * algorithm.signature_size);
  backend.sign(batch, randomness, signatures);

  const Bytes first(signatures.begin(), signatures.begin() + static_cast<ptrdiff_t>(algorithm.signature_size));
  bool passed = std::bit_cast<uint64_t>(keccak::shake256().absorb(first).squeeze<8>()) == known_answer(algorithm);
  Bytes expected(copies);
  for (size_t i = 0; i < copies; ++i) {
    const ByteSpan signature = element(ByteSpan(signatures), i, algorithm.signature_size);
    passed &= as_text(signature) == as_text(first);
    expected[i] = i % 2;
    if (expected[i] == 0) signature[100 * i] ^= 1;
  }
  Bytes verdicts(copies);
  backend.verify(batch, signatures, verdicts);
  return passed && verdicts == expected;
}

bool signer_gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  Bytes public_key(algorithm.public_key_size);
  Bytes private_key(algorithm.private_key_size);
  backend.generate({algorithm, counting(algorithm.seed_size), public_key, private_key});
  // Falcon signs a batch with many keys by other code, which needs no tree.
  return signs_known_answers(backend, algorithm, public_key, private_key) &&
         (algorithm.scheme != Scheme::Falcon ||
          signs_known_answers(backend, algorithm, joined(public_key, public_key), joined(private_key, private_key)));
}

}  // namespace

void self_test(Backend& backend, const Algorithm& algorithm) {
  const auto passes = algorithm.scheme == Scheme::MlKem ? mlkem::gives_known_answers : signer_gives_known_answers;
  if (!passes(backend, algorithm)) {
    throw DeviceError(backend.info().name + " failed its known-answer test for " + std::string(algorithm.name),
                      Remedy::ChooseAnotherDevice);
  }
}

}  // namespace pqsign
