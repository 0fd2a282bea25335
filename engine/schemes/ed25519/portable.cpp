// Ed25519 and Ed448 for batches, by libcrypto.
#include <openssl/evp.h>

#include "engine/core/base/error.h"
#include "engine/core/base/secret.h"
#include "engine/core/scheme/kernels.h"
#include "engine/core/scheme/known_answer.h"
#include "engine/core/scheme/message_rules.h"
#include "engine/schemes/ed25519/row.h"

namespace pqsign::ed25519 {
namespace {

using OpenKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using Context = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

void require(bool succeeded) {
  if (!succeeded) throw SystemError("libcrypto cannot use EdDSA");
}

OpenKey open_key(const Algorithm& algorithm, decltype(EVP_PKEY_new_raw_public_key) open, ByteView keys, size_t index) {
  const ByteView encoded = element(keys, index, algorithm.seed_size);
  const int type = algorithm.set == ed448_row().set ? EVP_PKEY_ED448 : EVP_PKEY_ED25519;
  OpenKey key(open(type, nullptr, encoded.data(), encoded.size()));
  require(key != nullptr);
  return key;
}

bool generate(const KeyBatch& batch) {
  for (size_t i = 0; i < batch.size(); ++i) {
    const OpenKey key = open_key(batch.algorithm, EVP_PKEY_new_raw_private_key, batch.seeds, i);
    size_t size = batch.algorithm.public_key_size;
    uint8_t* public_key = &batch.public_keys[i * size];
    require(EVP_PKEY_get_raw_public_key(key.get(), public_key, &size) == 1);
  }
  declassify(batch.public_keys.data(), batch.public_keys.size());  // they are meant to be published
  if (!batch.private_keys.empty()) std::ranges::copy(batch.seeds, batch.private_keys.begin());
  return true;
}

// Calls `action(index, context, key)` for each item, with a fresh context and its key opened.
template <class Action>
void for_each_item(const Batch& batch, std::span<const uint32_t> order, decltype(EVP_PKEY_new_raw_public_key) open,
                   ByteView keys, Action action) {
  const Context context(EVP_MD_CTX_new());
  require(context != nullptr);
  OpenKey key;
  std::optional<uint32_t> opened;
  for (const uint32_t index : order) {
    const uint32_t wanted = batch.items[index].key;
    if (opened != wanted) key = open_key(batch.algorithm, open, keys, wanted);
    opened = wanted;
    require(EVP_MD_CTX_reset(context.get()) == 1);
    action(index, context.get(), key.get());
  }
}

bool sign(const Batch& batch, std::span<const uint32_t> order, ByteView /*randomness*/, ByteSpan signatures) {
  for_each_item(batch, order, EVP_PKEY_new_raw_private_key, batch.private_keys,
                [&](size_t i, EVP_MD_CTX* context, EVP_PKEY* key) {
                  const ByteView message = batch.message(batch.items[i]);
                  size_t size = batch.algorithm.signature_size;
                  uint8_t* signature = &signatures[i * size];
                  require(EVP_DigestSignInit(context, nullptr, nullptr, nullptr, key) == 1);
                  require(EVP_DigestSign(context, signature, &size, message.data(), message.size()) == 1);
                  declassify(signature, size);  // the result
                });
  return true;
}

void verify(const Batch& batch, std::span<const uint32_t> order, ByteView signatures, ByteSpan verdicts) {
  for_each_item(
      batch, order, EVP_PKEY_new_raw_public_key, batch.public_keys, [&](size_t i, EVP_MD_CTX* context, EVP_PKEY* key) {
        const ByteView message = batch.message(batch.items[i]);
        require(EVP_DigestVerifyInit(context, nullptr, nullptr, nullptr, key) == 1);
        const ByteView signature = element(signatures, i, batch.algorithm.signature_size);
        verdicts[i] =
            EVP_DigestVerify(context, signature.data(), signature.size(), message.data(), message.size()) == 1;
      });
}

}  // namespace

constexpr cpu::Kernels portable_kernels = {.generate = generate, .sign = sign, .verify = verify};

// There is no header, and libcrypto takes only whole messages.
constexpr MessageRules message_rules = {};

// The answer is that of `openssl pkeyutl -sign -rawin`.
bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  return signs_known_answer(backend, algorithm, {.digest = 0x56c7178cc6c518bf, .copies = 1});
}

}  // namespace pqsign::ed25519
