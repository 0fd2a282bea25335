#include <fmt/core.h>

#include "engine/api/c/handles.h"

namespace pqsign::api {
namespace {

bool overlap(ByteView a, ByteView b) {
  const auto start = [](ByteView bytes) { return reinterpret_cast<uintptr_t>(bytes.data()); };
  return !a.empty() && !b.empty() && start(a) < start(b) + b.size() && start(b) < start(a) + a.size();
}

struct Input {
  const pqsign_bytes* first;
  size_t count;
  pqsign_bytes context{};
  bool is_mu = false;

  Messages messages(ByteView written = {}) const {
    const Texts contexts = texts_of(&context, 1, "context", written);
    return {texts_of(first, count, is_mu ? "mu" : "messages", written), {contexts.at(0)}, is_mu};
  }

  // A long message takes long, however few there are.
  Manner manner(pqsign_engine* engine, const pqsign_key* key) const {
    constexpr size_t most_bytes = size_t{4} << 20;
    Manner manner = manner_of(engine, key, count);
    size_t bytes = 0;
    for (size_t i = 0; manner.is_brief && first != nullptr && i < count; ++i) {
      manner.is_brief = (bytes += first[i].size) <= most_bytes;
    }
    return manner;
  }
};

pqsign_code sign_input(pqsign_engine* engine, const pqsign_key* key, const Input& input, unsigned flags,
                       uint8_t* signatures, size_t* sizes, pqsign_error* error) {
  const pqsign_code code = attempt(error, input.manner(engine, key), [&](Call& call) {
    Session session(session_of(engine), call.environment);
    sign_with(session, key, flags);
    const ByteSpan room = array_of(signatures, input.count * key->algorithm().signature_size, "signatures");
    sign_messages(session, input.messages(room), room, array_of(sizes, input.count, "sizes"));
  });
  if (code != PQSIGN_OK && sizes != nullptr) std::fill_n(sizes, input.count, 0);
  return code;
}

pqsign_code verify_input(pqsign_engine* engine, const pqsign_key* key, const Input& input,
                         const pqsign_bytes* signatures, bool* valid, pqsign_error* error) {
  const size_t count = input.count;
  const std::span<bool> verdicts(valid, valid != nullptr ? count : 0);
  std::ranges::fill(verdicts, false);
  const pqsign_code code = answer(error, input.manner(engine, key), [&](Call& call) -> Result {
    Session session(session_of(engine), call.environment);
    session.use_policy(required(key, "key").policy);
    const size_t invalid =
        count - verify_messages(session, input.messages(), texts_of(signatures, count, "signatures"), verdicts);
    if (count == 0) return {PQSIGN_INCOMPLETE, "there is nothing to verify"};
    if (invalid == 0) return {};
    if (const auto lapse = key->known().lapse(std::time(nullptr))) {
      const std::string reason = "no signature counts, since the key's certificate " + *lapse;
      call.mailbox.warning(reason, {});
      return {PQSIGN_MISMATCH, reason};
    }
    return {PQSIGN_MISMATCH, count == 1 ? "the signature does not match"
                                        : fmt::format("{} of {} signatures do not match", invalid, count)};
  });
  if (code != PQSIGN_OK && code != PQSIGN_MISMATCH) std::ranges::fill(verdicts, false);
  return code;
}

}  // namespace

Texts texts_of(const pqsign_bytes* first, size_t count, const char* name, ByteView written) {
  const std::span<const pqsign_bytes> texts = array_of(first, count, name);
  if (!written.empty() &&
      std::ranges::any_of(texts, [&](pqsign_bytes text) { return overlap(view_of(text), written); })) {
    throw RequestError(fmt::format("the output overlaps the {}", name), "give it memory of its own");
  }
  return {count, [texts](size_t index) { return view_of(texts[index]); }};
}

void sign_with(Session& session, const pqsign_key* key, unsigned flags) {
  if ((flags & ~unsigned{PQSIGN_DETERMINISTIC | PQSIGN_NO_SELF_CHECK}) != 0) throw RequestError("a flag is unknown");
  if (!required(key, "key").helper) {
    private_der_of(*key);
  } else if (key->helper->owner != getpid()) {
    throw RequestError("this key's helper was started before fork(), and the child must start its own");
  }
  session.use_keys(key->keys, {(flags & PQSIGN_DETERMINISTIC) != 0, (flags & PQSIGN_NO_SELF_CHECK) == 0});
}

}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

pqsign_code pqsign_sign(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages, size_t count,
                        pqsign_bytes context, unsigned flags, uint8_t* signatures, size_t* sizes, pqsign_error* error) {
  return sign_input(engine, key, {messages, count, context}, flags, signatures, sizes, error);
}

pqsign_code pqsign_sign_mu(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* mu, size_t count,
                           unsigned flags, uint8_t* signatures, size_t* sizes, pqsign_error* error) {
  return sign_input(engine, key, {.first = mu, .count = count, .is_mu = true}, flags, signatures, sizes, error);
}

pqsign_code pqsign_verify(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages,
                          const pqsign_bytes* signatures, size_t count, pqsign_bytes context, bool* valid,
                          pqsign_error* error) {
  return verify_input(engine, key, {messages, count, context}, signatures, valid, error);
}

pqsign_code pqsign_verify_mu(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* mu,
                             const pqsign_bytes* signatures, size_t count, bool* valid, pqsign_error* error) {
  return verify_input(engine, key, {.first = mu, .count = count, .is_mu = true}, signatures, valid, error);
}

pqsign_code pqsign_compute_mu(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages, size_t count,
                              pqsign_bytes context, uint8_t* mu, pqsign_error* error) {
  const Input input{messages, count, context};
  return attempt(error, input.manner(engine, key), [&](Call& call) {
    Session session(session_of(engine), call.environment);
    const ByteSpan room = array_of(mu, count * PQSIGN_MU_SIZE, "mu");
    const Messages given = input.messages(room);
    const Key& own = required(key, "key").known().key;
    compute_mu(session, make_key(*own.algorithm, own.public_key), given.texts, given.framing, room);
  });
}

pqsign_code pqsign_encapsulate(pqsign_engine* engine, const pqsign_key* key, size_t count, uint8_t* ciphertexts,
                               uint8_t* secrets, pqsign_error* error) {
  return attempt(error, manner_of(engine, key, count), [&](Call& call) {
    Session session(session_of(engine), call.environment);
    encapsulate_secrets(session, required(key, "key").known().key,
                        array_of(ciphertexts, count * pqsign_key_ciphertext_size(key), "ciphertexts"),
                        array_of(secrets, count * pqsign_key_secret_size(key), "secrets"));
  });
}

pqsign_code pqsign_decapsulate(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* ciphertexts,
                               size_t count, uint8_t* secrets, pqsign_error* error) {
  return attempt(error, manner_of(engine, key, count), [&](Call& call) {
    Session session(session_of(engine), call.environment);
    private_der_of(required(key, "key"));
    const ByteSpan room = array_of(secrets, count * pqsign_key_secret_size(key), "secrets");
    decapsulate_secrets(session, key->known().key, texts_of(ciphertexts, count, "ciphertexts", room), room);
  });
}
