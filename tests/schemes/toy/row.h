// A toy scheme, which shows that one folder and one row are enough to add one. Anyone can forge its signatures.
//
// Like SLH-DSA, it reads a message twice to sign it, and once to verify:
//
//   public key = SHAKE256(private key)
//   nonce      = SHAKE256(private key, randomness, M')
//   signature  = nonce, SHA-256(nonce, public key, M')
#pragma once

#include "engine/core/scheme/algorithm.h"

namespace pqsign::toy {

constexpr size_t part_size = 32;  // of each key, of the randomness, and of each half of a signature

extern const cpu::Kernels portable_kernels;
extern const MessageRules message_rules;

bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

inline constexpr Algorithm row = {.name = "toy",
                                  .family = "Toy",
                                  .oid = "2.999.1",  // the arc for examples
                                  .strength = 128,
                                  .post_quantum = true,
                                  .seed_size = part_size,
                                  .public_key_size = part_size,
                                  .private_key_size = part_size,
                                  .signature_size = 2 * part_size,
                                  .randomness_size = part_size,
                                  .keys = {.layout = KeyLayout::BareSeed},
                                  .modes = {.context = offered, .prehash = offered, .deterministic = offered},
                                  .messages = &message_rules,
                                  .gives_known_answers = gives_known_answers,
                                  .kernels = {.portable = &portable_kernels}};

}  // namespace pqsign::toy
