// Ed25519 and Ed448 (RFC 8032), as the rest of the program sees them. The private key is the seed.
#pragma once

#include "engine/core/scheme/algorithm.h"

namespace pqsign::ed25519 {

constexpr size_t key_size = 32;
constexpr size_t signature_size = 64;

extern const cpu::Kernels portable_kernels;
extern const MessageRules message_rules;

bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

constexpr Algorithm row(std::string_view name, std::string_view oid) {
  return {.name = name,
          .family = "Ed25519",
          .oid = oid,
          .set = 25519,
          .strength = 128,
          .post_quantum = false,
          .seed_size = key_size,
          .public_key_size = key_size,
          .private_key_size = key_size,
          .signature_size = signature_size,
          .keys = {.layout = KeyLayout::WrappedSeed},
          .modes = {.context = lacking("Ed25519 has no context"),
                    .prehash = lacking("Ed25519 has no pre-hash mode"),
                    .external_mu = lacking("Ed25519 has no mu"),
                    .deterministic = offered},
          .messages = &message_rules,
          .gives_known_answers = gives_known_answers,
          .kernels = {.portable = &portable_kernels},
          .gains_by_a_gpu = false};
}

// It is only ever one half of a pair, whose known answer covers it.
constexpr Algorithm ed448_row() {
  Algorithm algorithm = row("ed448", "");
  algorithm.family = "Ed448";
  algorithm.set = 448;
  algorithm.strength = 224;
  algorithm.seed_size = algorithm.public_key_size = algorithm.private_key_size = 57;
  algorithm.signature_size = 114;
  algorithm.gives_known_answers = nullptr;
  return algorithm;
}

}  // namespace pqsign::ed25519
