// ML-KEM (FIPS 203), as the rest of the program sees it.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "engine/schemes/mlkem/key_checks.h"
#include "engine/schemes/mlkem/parameters.h"

namespace pqsign::mlkem {

extern const cpu::Kernels portable_kernels, avx2_kernels, avx512_kernels;
extern const pqsign::gpu::Kernels cuda_kernels;

// Tries key generation, encapsulation, decapsulation and implicit rejection, in every Keccak lane.
bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

template <class P>
constexpr Algorithm row(std::string_view name, std::string_view oid, OtherOids other_oids = {}) {
  return {.name = name,
          .family = "ML-KEM",
          .oid = oid,
          .other_oids = other_oids,
          .set = P::set,
          .post_quantum = true,
          .seed_size = key_seed_size,
          .public_key_size = P::public_key_size,
          .private_key_size = P::private_key_size,
          .randomness_size = seed_size,
          .ciphertext_size = P::ciphertext_size,
          .secret_size = seed_size,
          .keys = {.layout = KeyLayout::SeedOrExpanded,
                   .derive_public_key = derive_public_key,
                   .is_public_key = is_valid_public_key,
                   .public_key_fault = "a coefficient that is not below 3329"},
          .gives_known_answers = gives_known_answers,
          .kernels = {&portable_kernels, PQ_IF_X86(avx2_kernels), PQ_IF_X86(avx512_kernels), PQ_IF_CUDA(cuda_kernels)}};
}

}  // namespace pqsign::mlkem
