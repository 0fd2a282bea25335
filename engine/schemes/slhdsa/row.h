// SLH-DSA (FIPS 205), as the rest of the program sees it.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "engine/schemes/slhdsa/parameters.h"

namespace pqsign::slhdsa {

extern const cpu::Kernels portable_kernels, avx2_kernels, avx512_kernels;
extern const pqsign::gpu::Kernels cuda_kernels;
extern const MessageRules shake256_rules, sha256_rules, sha512_rules;

// A deterministic signature has PK.seed in place of fresh randomness.
void choose_opt_rand(const keccak::Absorber& absorber, const Batch& batch, bool deterministic, ByteSpan randomness);

bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

// One signature of an s set already keeps a core busy for tens of milliseconds.
constexpr BatchSizes batch_sizes_of(const Parameters& p) {
  if (p.h_prime >= 8) return {.cpu = 2, .gpu = 128};
  return p.n == 16 ? BatchSizes{.cpu = 16, .gpu = 1024} : BatchSizes{.cpu = 8, .gpu = 512};
}

constexpr Algorithm row(std::string_view name, std::string_view oid, const Parameters& p) {
  return {.name = name,
          .family = "SLH-DSA",
          .oid = oid,
          .set = p.set(),
          .strength = static_cast<int>(8 * p.n),
          .post_quantum = true,
          .seed_size = p.seed_size(),
          .public_key_size = p.public_key_size(),
          .private_key_size = p.private_key_size(),
          .signature_size = p.signature_size(),
          .randomness_size = p.n,
          .keys = {.layout = KeyLayout::BarePrivateKey},
          .modes = {.context = offered,
                    .prehash = offered,
                    .external_mu = lacking("SLH-DSA has no mu, since it hashes each message with the private key"),
                    .deterministic = offered},
          .messages = p.family == Family::Shake ? &shake256_rules
                      : p.n == 16               ? &sha256_rules
                                                : &sha512_rules,
          .shape_randomness = choose_opt_rand,
          .gives_known_answers = gives_known_answers,
          .kernels = {&portable_kernels, PQ_IF_X86(avx2_kernels), PQ_IF_X86(avx512_kernels), PQ_IF_CUDA(cuda_kernels)},
          .batch_sizes = batch_sizes_of(p)};
}

}  // namespace pqsign::slhdsa
