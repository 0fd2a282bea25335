#include "engine/core/hashes/digest.h"

#include <algorithm>
#include <string>

#include "engine/core/base/error.h"

namespace pqsign {
namespace {

constexpr std::array<DigestAlgorithm, 13> digests = {{
    {"sha224", "SHA2-224", 28, 4},
    {"sha256", "SHA2-256", 32, 1},
    {"sha384", "SHA2-384", 48, 2},
    {"sha512", "SHA2-512", 64, 3},
    {"sha512_256", "SHA2-512/256", 32, 6},
    {"sha3_224", "SHA3-224", 28, 7},
    {"sha3_256", "SHA3-256", 32, 8},
    {"sha3_384", "SHA3-384", 48, 9},
    {"sha3_512", "SHA3-512", 64, 10},
    {"shake128", "SHAKE-128", 32, 11},
    {"shake256", "SHAKE-256", 64, 12},
    {"blake2b", "BLAKE2B-512", 64, 0},
    {"parallelhash256", nullptr, 64, 0},
}};

void require(int status, const DigestAlgorithm& algorithm) {
  if (status != 1) throw SystemError(std::string("libcrypto cannot compute ") + algorithm.libcrypto_name);
}

}  // namespace

const DigestAlgorithm* find_digest(std::string_view name) {
  const auto* found = std::ranges::find(digests, name, &DigestAlgorithm::name);
  return found == digests.end() ? nullptr : found;
}

const DigestAlgorithm& parallelhash256() { return digests.back(); }

Hasher::Hasher(const keccak::Absorber& absorber) : context_(EVP_MD_CTX_new()), absorber_(&absorber) {
  if (!context_) throw std::bad_alloc();
}

void Hasher::start(const DigestAlgorithm& algorithm) {
  parallel_.reset();
  if (&algorithm == &parallelhash256()) {
    parallel_ = std::make_unique<keccak::ParallelHash>(*absorber_);
    algorithm_ = &algorithm;
    return;
  }
  // A context that is given no digest keeps the one it had, which spares a lookup under libcrypto's lock.
  const Owned<EVP_MD, EVP_MD_free> fetched(
      algorithm_ == &algorithm ? nullptr : EVP_MD_fetch(nullptr, algorithm.libcrypto_name, nullptr));
  require(fetched || algorithm_ == &algorithm ? EVP_DigestInit_ex2(context_.get(), fetched.get(), nullptr) : 0,
          algorithm);
  algorithm_ = &algorithm;
}

void Hasher::update(ByteView bytes) {
  if (parallel_) return parallel_->absorb(bytes);
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()), *algorithm_);
}

Digest Hasher::finish() {
  Digest digest{algorithm_};
  if (parallel_) {
    parallel_->finish(digest.bytes);
    return digest;
  }
  const bool extendable = (EVP_MD_get_flags(EVP_MD_CTX_get0_md(context_.get())) & EVP_MD_FLAG_XOF) != 0;
  require(extendable ? EVP_DigestFinalXOF(context_.get(), digest.bytes.data(), algorithm_->size)
                     : EVP_DigestFinal_ex(context_.get(), digest.bytes.data(), nullptr),
          *algorithm_);
  return digest;
}

Digest Hasher::digest(const DigestAlgorithm& algorithm, ByteView bytes) {
  start(algorithm);
  update(bytes);
  return finish();
}

}  // namespace pqsign
