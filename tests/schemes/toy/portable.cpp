#include "engine/core/scheme/kernels.h"
#include "engine/core/scheme/known_answer.h"
#include "engine/core/scheme/message_rules.h"
#include "tests/schemes/toy/row.h"

namespace pqsign::toy {
namespace {

// The kernels. A hashed message is the signature itself.

bool generate(const KeyBatch& batch) {
  for (size_t i = 0; i < batch.size(); ++i) {
    keccak::shake256().absorb(element(batch.seeds, i, part_size)).squeeze(element(batch.public_keys, i, part_size));
  }
  if (!batch.private_keys.empty()) std::ranges::copy(batch.seeds, batch.private_keys.begin());
  return true;
}

Bytes signature_of(const Batch& batch, const Item& item, ByteView nonce) {
  if (item.form == MessageForm::Hashed) return joined(batch.message(item), {});
  const Bytes input = joined(joined(nonce, batch.public_key(item.key)), batch.message(item));
  return joined(nonce, Hasher().digest(*find_digest("sha256"), input).view());
}

bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView randomness, ByteSpan signatures) {
  for (const uint32_t i : order) {
    const Item& item = batch.items[i];
    keccak::Sponge nonce = keccak::shake256();
    nonce.absorb(batch.private_key(item.key)).absorb(element(randomness, i, part_size)).absorb(batch.message(item));
    std::ranges::copy(signature_of(batch, item, nonce.squeeze<part_size>()), &signatures[i * row.signature_size]);
  }
  return true;
}

void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
  for (const uint32_t i : order) {
    const ByteView signature = element(signatures, i, row.signature_size);
    verdicts[i] = std::ranges::equal(signature, signature_of(batch, batch.items[i], signature.first(part_size)));
  }
}

// The passes. The value's first half holds the randomness until the nonce replaces it.

void begin_signing(const Key& /*key*/, ByteView randomness, ByteSpan value) {
  std::ranges::copy(randomness, value.begin());
}

void begin_verifying(const Key& /*key*/, ByteView signature, ByteSpan value) {
  std::ranges::copy(signature.first(part_size), value.begin());
}

constexpr HashPass nonce_pass = {
    .prefix =
        [](const Key& key, ByteView value, SecretBytes& prefix) {
          append(prefix, key.private_key);
          append(prefix, value.first(part_size));
        },
    .finish = [](const Key& /*key*/, ByteView state,
                 ByteSpan value) { std::ranges::copy(state.first(part_size), value.begin()); }};

constexpr HashPass digest_pass = {.digest = "sha256",
                                  .prefix =
                                      [](const Key& key, ByteView value, SecretBytes& prefix) {
                                        append(prefix, value.first(part_size));
                                        append(prefix, key.public_key);
                                      },
                                  .finish = [](const Key& /*key*/, ByteView digest,
                                               ByteSpan value) { std::ranges::copy(digest, &value[part_size]); }};

constexpr std::array signing_passes = {nonce_pass, digest_pass};
constexpr std::array verifying_passes = {digest_pass};

}  // namespace

constexpr cpu::Kernels portable_kernels = {.generate = generate, .sign = sign, .verify = verify};

constexpr MessageRules message_rules = {.write_header = write_fips_header,
                                        .hashed_size = 2 * part_size,
                                        .to_sign = signing_passes,
                                        .to_verify = verifying_passes,
                                        .begin_signing = begin_signing,
                                        .begin_verifying = begin_verifying};

// The answer is that of Python's hashlib.
bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  return signs_known_answer(backend, algorithm, {0xe81b455dfb0bc35b});
}

}  // namespace pqsign::toy
