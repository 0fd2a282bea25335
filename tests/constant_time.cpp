// Run under Valgrind, this shows whether a branch or an address depends on a secret: secrets are marked undefined, and
// Valgrind objects to any such use. With the argument "planted" it also branches on one, to show that it would.
#include <valgrind/memcheck.h>

#include <cstdio>
#include <string_view>

#include "engine/core/scheme/key.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/message_hasher.h"
#include "engine/schemes/mldsa/parameters.h"
#include "engine/schemes/mlkem/parameters.h"
#include "engine/schemes/table.h"
#include "tests/support/algorithms.h"
#include "tests/support/slhdsa_small_trees.h"

namespace pqsign {
namespace {

void make_secret(ByteView bytes) { VALGRIND_MAKE_MEM_UNDEFINED(bytes.data(), bytes.size()); }

// The script looks for divisions too, and must find this one.
__attribute__((noinline)) void planted_leak(ByteView secret) {
  const volatile unsigned quotient = 1000U / (secret[0] | 1U);
  if (quotient > 7) std::puts("planted");
}

constexpr size_t keys = 2;

std::pair<Bytes, Bytes> from_secret_seeds(Backend& backend, const Algorithm& algorithm) {
  Bytes seeds(keys * algorithm.seed_size, 1);
  seeds[0] = 2;
  make_secret(seeds);
  Bytes public_keys(keys * algorithm.public_key_size);
  Bytes private_keys(keys * algorithm.private_key_size);
  backend.generate({algorithm, seeds, public_keys, private_keys});
  return {std::move(public_keys), std::move(private_keys)};
}

// Marks a private key afresh, in case key generation made public more than it should: all but Falcon's header, or
// ML-DSA's rho and tr. The keys of Ed25519 and of a composite are seeds, with no public part.
void make_key_secret(const Algorithm& algorithm, ByteView encoded) {
  if (algorithm.family == "Falcon") {
    make_secret(encoded.subspan(1));
  } else if (algorithm.family == "ML-DSA") {
    make_secret(encoded.subspan(mldsa::MlDsa44::key_offset, mldsa::seed_size));
    make_secret(encoded.subspan(mldsa::MlDsa44::s_offset));
  } else {
    make_secret(encoded);
  }
}

bool exercise_signer(Backend& backend, const Algorithm& algorithm, bool planted) {
  constexpr size_t count = 9;
  const auto [public_keys, private_keys] = from_secret_seeds(backend, algorithm);

  for (size_t key = 0; key < keys; ++key) {
    make_key_secret(algorithm, element(ByteView(private_keys), key, algorithm.private_key_size));
  }
  if (planted) planted_leak(ByteView(private_keys).last(1));
  test::completed_key(algorithm, {}, ByteView(private_keys).first(algorithm.private_key_size));

  const Bytes message(count);
  std::vector<Item> items(count);
  for (uint32_t i = 0; i < count; ++i) items[i] = {i % 2, 0, i, MessageForm::Whole};
  Bytes randomness(count * algorithm.randomness_size, 3);
  make_secret(randomness);
  if (algorithm.shape_randomness != nullptr) {
    algorithm.shape_randomness(backend.absorber(), {algorithm, items, message, public_keys, private_keys}, false,
                               randomness);
  }
  Bytes signatures(count * algorithm.signature_size);
  Bytes verdicts(count);
  backend.sign_and_verify({algorithm, items, message, public_keys, private_keys}, randomness, signatures, verdicts);
  if (verdicts != Bytes(count, 1)) return false;

  // With one key, Falcon expands its tree.
  for (Item& item : items) item.key = 0;
  make_secret(randomness);
  backend.sign_and_verify(
      {algorithm, items, message, public_keys, ByteView(private_keys).first(algorithm.private_key_size)}, randomness,
      signatures, verdicts);
  return verdicts == Bytes(count, 1);
}

// An s set runs the code of its f set, and so do small trees. The second item is hashed in passes before the batch.
bool exercise_slhdsa(Backend& backend, const Algorithm& standard) {
  if (standard.name.ends_with('s')) return true;
  const Algorithm algorithm = test::with_small_trees(standard);
  const auto [public_keys, private_keys] = from_secret_seeds(backend, algorithm);
  const Key key = make_key(algorithm, ByteView(public_keys).first(algorithm.public_key_size),
                           ByteView(private_keys).first(algorithm.private_key_size));
  make_secret(ByteView(key.private_key).first(2 * algorithm.randomness_size));  // afresh: SK.seed and SK.prf

  MessageHash hash(key, {});
  MessageHasher(backend.absorber()).hash({&hash, 1}, {});
  const std::vector<Item> items = {{0, 0, 0, MessageForm::Whole},
                                   {0, 0, static_cast<uint32_t>(hash.bytes().size()), MessageForm::Hashed}};
  const Bytes randomness(items.size() * algorithm.randomness_size, 3);
  make_secret(randomness);
  Bytes signatures(items.size() * algorithm.signature_size);
  Bytes verdicts(items.size());
  backend.sign_and_verify({algorithm, items, hash.bytes(), key.public_key, key.private_key}, randomness, signatures,
                          verdicts);
  return verdicts == Bytes(items.size(), 1);
}

bool exercise_mlkem(Backend& backend, const Algorithm& algorithm) {
  const std::vector<uint32_t> items = {0, 1, 0, 1, 0, 1, 0, 1, 0};
  const auto [public_keys, private_keys] = from_secret_seeds(backend, algorithm);

  // Marked afresh, as above: s and z.
  for (size_t key = 0; key < keys; ++key) {
    const ByteView encoded = element(ByteView(private_keys), key, algorithm.private_key_size);
    make_secret(encoded.first(algorithm.public_key_size - mlkem::seed_size));
    make_secret(encoded.last(mlkem::seed_size));
  }
  test::completed_key(algorithm, {}, ByteView(private_keys).first(algorithm.private_key_size));

  const Bytes randomness(items.size() * algorithm.randomness_size, 3);
  make_secret(randomness);
  Bytes ciphertexts(items.size() * algorithm.ciphertext_size);
  Bytes sent(items.size() * algorithm.secret_size);
  Bytes received(sent.size());
  backend.encapsulate({algorithm, items, public_keys}, randomness, ciphertexts, sent);
  ciphertexts.back() ^= 1;
  backend.decapsulate({algorithm, items, private_keys}, ciphertexts, received);
  const size_t unchanged = sent.size() - algorithm.secret_size;
  return equal_secrets(ByteView(sent).first(unchanged), ByteView(received).first(unchanged)) &&
         !equal_secrets(sent, received);
}

bool exercise(Backend& backend, const Algorithm& algorithm, bool planted) {
  if (algorithm.family == "SLH-DSA") return exercise_slhdsa(backend, algorithm);
  return algorithm.family == "ML-KEM" ? exercise_mlkem(backend, algorithm)
                                      : exercise_signer(backend, algorithm, planted);
}

}  // namespace
}  // namespace pqsign

int main(int argc, char** argv) {
  using namespace pqsign;
  const bool planted = argc > 1 && std::string_view(argv[1]) == "planted";
  for (const cpu::Path& path : cpu::paths()) {
    std::printf("%s: %s\n", std::string(path.name).c_str(),
                path.supported ? "checking" : "SKIPPED, not available here");
    if (!path.supported) continue;
    for (const Algorithm* algorithm : builtin_algorithms()) {
      if (!algorithm->bound_to.empty() && algorithm->composition == nullptr) continue;  // another row's kernels
      if (exercise(*cpu::open(path), *algorithm, planted)) continue;
      std::printf("%s gave a wrong result\n", std::string(algorithm->name).c_str());
      return 2;
    }
  }
}
