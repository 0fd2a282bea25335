#include "engine/core/scheme/batch.h"

#include <string>

#include "engine/core/base/error.h"
#include "engine/core/scheme/message_rules.h"

namespace pqsign {
namespace {

void require_of_batch(bool holds, const Algorithm& algorithm, const char* fault) {
  if (!holds) throw RequestError("cannot run a batch of " + std::string(algorithm.name) + ": " + fault);
}

void check_array(const Algorithm& algorithm, ByteView array, size_t count, size_t element_size) {
  require_of_batch(array.size() == count * element_size, algorithm, "an array does not have an element for each item");
}

size_t count_elements(const Algorithm& algorithm, ByteView array, size_t element_size) {
  require_of_batch(array.size() % element_size == 0, algorithm, "its keys or seeds have trailing bytes");
  return array.size() / element_size;
}

void check_items(const Batch& batch, size_t keys) {
  const Algorithm& algorithm = batch.algorithm;
  require_of_batch(algorithm.signs(), algorithm, "it does not sign");
  const size_t hashed_size = algorithm.messages->hashed_size;
  for (const Item& item : batch.items) {
    require_of_batch(item.key < keys, algorithm, "an item's key is missing");
    require_of_batch(size_t{item.offset} + item.size <= batch.messages.size(), algorithm,
                     "an item lies outside the messages");
    require_of_batch(item.form == MessageForm::Whole ||
                         (item.form == MessageForm::Hashed && hashed_size != 0 && item.size == hashed_size),
                     algorithm, "a hashed message has the wrong size");
  }
}

void check_items(const KemBatch& batch, size_t key_size, ByteView ciphertexts, ByteView secrets) {
  const Algorithm& algorithm = batch.algorithm;
  require_of_batch(algorithm.encapsulates(), algorithm, "it does not encapsulate");
  const size_t keys = count_elements(algorithm, batch.keys, key_size);
  for (const uint32_t key : batch.items) require_of_batch(key < keys, algorithm, "an item's key is missing");
  check_array(algorithm, ciphertexts, batch.items.size(), algorithm.ciphertext_size);
  check_array(algorithm, secrets, batch.items.size(), algorithm.secret_size);
}

}  // namespace

void check_generating(const KeyBatch& batch) {
  const Algorithm& algorithm = batch.algorithm;
  const size_t count = count_elements(algorithm, batch.seeds, algorithm.seed_size);
  check_array(algorithm, batch.public_keys, count, algorithm.public_key_size);
  if (batch.private_keys.empty() && algorithm.stores_seed()) return;
  check_array(algorithm, batch.private_keys, count, algorithm.private_key_size);
}

void check_signing(const Batch& batch, ByteView randomness, ByteView signatures) {
  const Algorithm& algorithm = batch.algorithm;
  check_items(batch, count_elements(algorithm, batch.private_keys, algorithm.private_key_size));
  check_array(algorithm, randomness, batch.items.size(), algorithm.randomness_size);
  check_array(algorithm, signatures, batch.items.size(), algorithm.signature_size);
}

void check_verifying(const Batch& batch, ByteView signatures, ByteView verdicts) {
  const Algorithm& algorithm = batch.algorithm;
  check_items(batch, count_elements(algorithm, batch.public_keys, algorithm.public_key_size));
  check_array(algorithm, signatures, batch.items.size(), algorithm.signature_size);
  check_array(algorithm, verdicts, batch.items.size(), 1);
}

void check_encapsulating(const KemBatch& batch, ByteView randomness, ByteView ciphertexts, ByteView secrets) {
  check_items(batch, batch.algorithm.public_key_size, ciphertexts, secrets);
  check_array(batch.algorithm, randomness, batch.items.size(), batch.algorithm.randomness_size);
}

void check_decapsulating(const KemBatch& batch, ByteView ciphertexts, ByteView secrets) {
  check_items(batch, batch.algorithm.private_key_size, ciphertexts, secrets);
}

}  // namespace pqsign
