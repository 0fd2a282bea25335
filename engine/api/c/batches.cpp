#include "engine/jobs/batches/batches.h"

#include <fmt/core.h>

#include "engine/api/c/handles.h"

namespace pqsign::api {
namespace {

SignOptions sign_options(unsigned flags) {
  if ((flags & ~unsigned{PQSIGN_DETERMINISTIC | PQSIGN_NO_SELF_CHECK}) != 0) throw RequestError("a flag is unknown");
  return {(flags & PQSIGN_DETERMINISTIC) != 0, (flags & PQSIGN_NO_SELF_CHECK) == 0};
}

const pqsign_key& with_private_half(const pqsign_key* key) {
  if (required(key, "key").private_der.empty()) throw KeyError("the key has no private half");
  return *key;
}

Texts texts_of(const pqsign_bytes* first, size_t count, const char* name) {
  return {count, [texts = array_of(first, count, name)](size_t index) { return view_of(texts[index]); }};
}

}  // namespace
}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

pqsign_code pqsign_sign(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages, size_t count,
                        pqsign_bytes context, unsigned flags, uint8_t* signatures, size_t* sizes, pqsign_error* error) {
  const pqsign_code code = attempt(error, [&] {
    Session session(session_of(engine), unattended());
    session.use_keys(with_private_half(key).keys, sign_options(flags));
    sign_messages(session, {texts_of(messages, count, "messages"), {view_of(context)}},
                  array_of(signatures, count * key->algorithm().signature_size, "signatures"),
                  array_of(sizes, count, "sizes"));
  });
  if (code != PQSIGN_OK && sizes != nullptr) std::fill_n(sizes, count, 0);
  return code;
}

pqsign_code pqsign_verify(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages,
                          const pqsign_bytes* signatures, size_t count, pqsign_bytes context, bool* valid,
                          pqsign_error* error) {
  const std::span<bool> verdicts(valid, valid != nullptr ? count : 0);
  std::ranges::fill(verdicts, false);
  const pqsign_code code = answer(error, [&]() -> Result {
    Session session(session_of(engine), unattended());
    session.use_policy(required(key, "key").policy);
    const size_t invalid = count - verify_messages(session, {texts_of(messages, count, "messages"), {view_of(context)}},
                                                   texts_of(signatures, count, "signatures"), verdicts);
    if (count == 0) return {PQSIGN_INCOMPLETE, "there is nothing to verify"};
    if (invalid == 0) return {};
    return {PQSIGN_MISMATCH, count == 1 ? "the signature does not match"
                                        : fmt::format("{} of {} signatures do not match", invalid, count)};
  });
  if (code != PQSIGN_OK && code != PQSIGN_MISMATCH) std::ranges::fill(verdicts, false);
  return code;
}

pqsign_code pqsign_encapsulate(pqsign_engine* engine, const pqsign_key* key, size_t count, uint8_t* ciphertexts,
                               uint8_t* secrets, pqsign_error* error) {
  return attempt(error, [&] {
    encapsulate_secrets(session_of(engine), required(key, "key").known().key,
                        array_of(ciphertexts, count * pqsign_key_ciphertext_size(key), "ciphertexts"),
                        array_of(secrets, count * pqsign_key_secret_size(key), "secrets"));
  });
}

pqsign_code pqsign_decapsulate(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* ciphertexts,
                               size_t count, uint8_t* secrets, pqsign_error* error) {
  return attempt(error, [&] {
    decapsulate_secrets(session_of(engine), with_private_half(key).known().key,
                        texts_of(ciphertexts, count, "ciphertexts"),
                        array_of(secrets, count * pqsign_key_secret_size(key), "secrets"));
  });
}
