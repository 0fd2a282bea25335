// The jobs whose items and results lie in the caller's memory. They throw Error.
#pragma once

#include "engine/session/session.h"

namespace pqsign {

// Texts that lie anywhere. Any thread may ask for one.
struct Texts {
  size_t count;
  std::function<ByteView(size_t index)> at;
};

// Messages, or the external mu of each (FIPS 204, Algorithm 7), in which its framing is hashed already.
struct Messages {
  Texts texts;
  Framing framing;
  bool are_mu = false;
};

// With the session's only key. Signature i begins at i times the longest that the key makes, and has sizes[i] bytes.
void sign_messages(Session& session, const Messages& messages, ByteSpan signatures, std::span<size_t> sizes);

// Under the session's policy. Sets valid[i] for each that is, unless `valid` is empty, and returns how many are.
size_t verify_messages(Session& session, const Messages& messages, const Texts& signatures, std::span<bool> valid);

// The mu of each message under the key, one after another.
void compute_mu(Session& session, const Key& key, const Texts& messages, const Framing& framing, ByteSpan mu);

// The ciphertexts that are made lie one after another, and so do the secrets, which are wiped after a failure.
void encapsulate_secrets(Session& session, const Key& key, ByteSpan ciphertexts, ByteSpan secrets);
void decapsulate_secrets(Session& session, const Key& key, const Texts& ciphertexts, ByteSpan secrets);

}  // namespace pqsign
