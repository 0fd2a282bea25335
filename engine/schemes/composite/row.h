// ML-DSA and Ed25519 as one scheme (RFC 10073), as the rest of the program sees it. Each of
// its keys and signatures is ML-DSA's followed by Ed25519's, and its private key is the two seeds.
#pragma once

#include "engine/schemes/ed25519/row.h"
#include "engine/schemes/mldsa/row.h"

namespace pqsign::composite {

constexpr size_t seed_size = mldsa::seed_size + ed25519::key_size;

extern const Composition composition;
extern const MessageRules message_rules;

bool could_verify(const Algorithm& algorithm, ByteView signature);
bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

// P is MlDsa44 or MlDsa65.
template <class P>
constexpr Algorithm row(std::string_view name, std::string_view oid) {
  return {.name = name,
          .family = "composite ML-DSA",
          .oid = oid,
          .set = P::set,
          .strength = P::lambda,
          .post_quantum = true,
          .seed_size = seed_size,
          .public_key_size = P::public_key_size + ed25519::key_size,
          .private_key_size = seed_size,
          .signature_size = P::signature_size + ed25519::signature_size,
          .randomness_size = mldsa::rnd_size,
          .keys = {.layout = KeyLayout::BareSeed},
          .modes = {.context = offered,
                    .prehash = lacking("a composite always signs a SHA-512 digest, so it needs no pre-hash"),
                    .external_mu = lacking("its Ed25519 half has no mu"),
                    .deterministic = offered},
          .could_verify = could_verify,
          .messages = &message_rules,
          .gives_known_answers = gives_known_answers,
          .composition = &composition,
          .batch_sizes = {.gpu = 1024},  // Ed25519 stays on a core, and takes most of the time
          .gains_by_a_gpu = false};
}

}  // namespace pqsign::composite
