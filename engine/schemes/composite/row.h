// ML-DSA and EdDSA as one scheme, as the rest of the program sees it. Each of its keys and signatures is one half's
// followed by the other's, and its private key is the two seeds.
#pragma once

#include "engine/schemes/ed25519/row.h"
#include "engine/schemes/mldsa/row.h"

namespace pqsign::composite {

constexpr size_t seed_size = mldsa::seed_size + ed25519::key_size;

extern const Composition composition;
extern const MessageRules message_rules, openpgp_message_rules;

bool could_verify(const Algorithm& algorithm, ByteView signature);
bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

// RFC 10073, in which ML-DSA comes first. P is MlDsa44 or MlDsa65.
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

// RFC 9980, in which EdDSA comes first, and each half signs the bare message. P is MlDsa65 or MlDsa87.
template <class P>
constexpr Algorithm openpgp_row() {
  const Algorithm classical = P::set == mldsa::MlDsa87::set ? ed25519::ed448_row() : ed25519::row("ed25519", "");
  Algorithm algorithm = row<P>("", "");
  algorithm.seed_size = algorithm.private_key_size = mldsa::seed_size + classical.seed_size;
  algorithm.public_key_size = P::public_key_size + classical.public_key_size;
  algorithm.signature_size = P::signature_size + classical.signature_size;
  algorithm.family = "OpenPGP's ML-DSA";
  algorithm.messages = &openpgp_message_rules;
  return algorithm;
}

}  // namespace pqsign::composite
