#include "engine/schemes/falcon/row.h"

#include "engine/core/scheme/known_answer.h"
#include "engine/core/scheme/message_rules.h"
#include "engine/schemes/falcon/message.h"

namespace pqsign::falcon {
namespace {

// The value is the salt, then the state of SHAKE256(salt, message); see message.h.
void take_salt(const Key& /*key*/, ByteView signature, ByteSpan value) {
  std::copy_n(&signature[salt_offset], salt_size, value.begin());
}

void begin_with_salt(const Key& /*key*/, ByteView value, SecretBytes& prefix) {
  append(prefix, value.first(salt_size));
}

void keep_state(const Key& /*key*/, ByteView state, ByteSpan value) { std::ranges::copy(state, &value[salt_size]); }

constexpr std::array point_pass = {HashPass{.prefix = begin_with_salt, .finish = keep_state}};
static_assert(hashed_size <= max_hashed_size);

// A compressed signature ends in a coefficient's closing 1 bit.
size_t unfilled_size(ByteView filled) { return as_text(filled).find_last_not_of('\0') + 1; }

}  // namespace

constexpr MessageRules message_rules = {.hashed_size = hashed_size,
                                        .to_sign = point_pass,
                                        .to_verify = point_pass,
                                        .begin_signing = hedge_salt,
                                        .begin_verifying = take_salt,
                                        .single_use = true};

constexpr SignatureForm signature_form = {.could_be = could_be_signature,
                                          .is = is_signature,
                                          .unfilled_size = unfilled_size,
                                          .otherwise = "another header, length or ending"};

// Falcon leaves its use of randomness open, so the answers are those of the tests' textbook form. A batch with many
// keys is signed by other code, which needs no tree.
bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  const uint64_t digest = algorithm.set == Falcon512::set ? 0x22479b4c4e4b0592 : 0x2e562767b179415c;
  return signs_known_answer(backend, algorithm, {.digest = digest, .also_with_two_keys = true});
}

}  // namespace pqsign::falcon
