// Falcon (round 3, specification v1.2), as the rest of the program sees it.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "engine/schemes/falcon/checks.h"
#include "engine/schemes/falcon/hedging.h"
#include "engine/schemes/falcon/parameters.h"

namespace pqsign::falcon {

extern const cpu::Kernels portable_kernels, avx2_kernels, avx512_kernels;
extern const pqsign::gpu::Kernels cuda_kernels;
extern const MessageRules message_rules;
extern const SignatureForm signature_form;

bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

template <class P>
constexpr Algorithm row(std::string_view name, std::string_view oid, OtherOids other_oids) {
  constexpr size_t fg_size = P::n * P::fg_bits / 8;
  constexpr size_t big_f_size = P::n * big_f_bits / 8;
  return {.name = name,
          .family = "Falcon",
          .oid = oid,
          .other_oids = other_oids,
          .set = P::set,
          .strength = P::n / 4,
          .post_quantum = true,
          .seed_size = seed_size,
          .public_key_size = P::public_key_size,
          .private_key_size = P::private_key_size,
          .signature_size = P::signature_size,
          .randomness_size = randomness_size,
          .keys = {.layout = KeyLayout::WrappedPair,
                   .fields = KeyFields{P::private_key_header, P::public_key_header, {fg_size, fg_size, big_f_size}},
                   .derive_public_key = derive_public_key,
                   .is_public_key = is_public_key,
                   .public_key_fault = "a wrong header, or a coefficient that is not below 12289"},
          .modes = {.context = lacking("Falcon has no context"),
                    .prehash = lacking("Falcon has no pre-hash mode, and signs a file of any size without one"),
                    .external_mu = lacking("Falcon has no mu, and hashes each message with a salt of its own"),
                    .deterministic = lacking("signing a message twice with one salt can give the key away")},
          .signature_form = &signature_form,
          .messages = &message_rules,
          .shape_randomness = hedge,
          .gives_known_answers = gives_known_answers,
          .kernels = {&portable_kernels, PQ_IF_X86(avx2_kernels), PQ_IF_X86(avx512_kernels), PQ_IF_CUDA(cuda_kernels)}};
}

}  // namespace pqsign::falcon
