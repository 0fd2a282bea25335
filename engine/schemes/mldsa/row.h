// ML-DSA (FIPS 204), as the rest of the program sees it.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "engine/schemes/mldsa/parameters.h"

namespace pqsign::mldsa {

extern const cpu::Kernels portable_kernels, avx2_kernels, avx512_kernels;
extern const pqsign::gpu::Kernels cuda_kernels;
extern const MessageRules message_rules;

// False if s1 or s2 is out of range, or if the key's own tr and t0 are not the ones that follow from them.
bool derive_public_key(const Algorithm& algorithm, ByteView private_key, ByteSpan public_key);

// Whether the hint is well formed, and z within its bound.
bool could_verify(const Algorithm& algorithm, ByteView signature);

// tr, which each mu = H(tr, M') begins with.
Bytes public_key_hash(ByteView public_key);

bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

// A larger batch fills a GPU for more of its rounds, and takes more memory. These hold 30 to 38 MB of signatures.
constexpr size_t gpu_batch_size(int set) { return set == MlDsa44::set ? 12288 : set == MlDsa65::set ? 9216 : 8192; }

template <class P>
constexpr Algorithm row(std::string_view name, std::string_view oid, OtherOids other_oids = {}) {
  return {
      .name = name,
      .family = "ML-DSA",
      .oid = oid,
      .other_oids = other_oids,
      .set = P::set,
      .strength = P::lambda,
      .post_quantum = true,
      .seed_size = seed_size,
      .public_key_size = P::public_key_size,
      .private_key_size = P::private_key_size,
      .signature_size = P::signature_size,
      .randomness_size = rnd_size,
      .keys = {.layout = KeyLayout::SeedOrExpanded, .derive_public_key = derive_public_key, .derive = public_key_hash},
      .modes = {.context = offered, .prehash = offered, .external_mu = offered, .deterministic = offered},
      .could_verify = could_verify,
      .messages = &message_rules,
      .gives_known_answers = gives_known_answers,
      .kernels = {&portable_kernels, PQ_IF_X86(avx2_kernels), PQ_IF_X86(avx512_kernels), PQ_IF_CUDA(cuda_kernels)},
      .batch_sizes = {.gpu = gpu_batch_size(P::set)}};
}

}  // namespace pqsign::mldsa
