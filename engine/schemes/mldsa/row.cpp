#include "engine/schemes/mldsa/row.h"

#include "engine/core/scheme/known_answer.h"
#include "engine/core/scheme/message_rules.h"

namespace pqsign::mldsa {
namespace {

// Algorithms 7 and 8: mu = H(tr, M').
void begin_with_tr(const Key& key, ByteView /*mu*/, SecretBytes& prefix) {
  if (key.derived.size() == hash_size) return append(prefix, key.derived);
  append(prefix, public_key_hash(key.public_key));
}

void take_mu(const Key& /*key*/, ByteView state, ByteSpan mu) { std::copy_n(state.begin(), hash_size, mu.begin()); }

constexpr std::array mu_pass = {HashPass{.prefix = begin_with_tr, .finish = take_mu}};

// OpenSSL made these, with the options hexseed and hextest-entropy.
uint64_t known_answer(int set) {
  if (set == MlDsa44::set) return 0xef1b1e8cbd243ee8;
  if (set == MlDsa65::set) return 0x71d5b5a42ddc0710;
  return 0xceb74f46d60a1a8a;
}

}  // namespace

constexpr MessageRules message_rules = {
    .write_header = write_fips_header, .hashed_size = hash_size, .to_sign = mu_pass, .to_verify = mu_pass};

Bytes public_key_hash(ByteView public_key) {
  Bytes tr(hash_size);
  keccak::shake256().absorb(public_key).squeeze(tr);
  return tr;
}

bool gives_known_answers(Backend& backend, const Algorithm& algorithm) {
  return signs_known_answer(backend, algorithm, {known_answer(algorithm.set)});
}

}  // namespace pqsign::mldsa
