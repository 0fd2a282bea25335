// The digests of pre-hashing, bundles and checksum lists. All but one are libcrypto's.
#pragma once

#include <openssl/evp.h>

#include <array>
#include <memory>
#include <string_view>

#include "engine/core/base/bytes.h"
#include "engine/core/base/owned.h"
#include "engine/core/hashes/keccak/parallel_hash.h"

namespace pqsign {

struct DigestAlgorithm {
  std::string_view name;       // as options and in-toto spell it
  const char* libcrypto_name;  // null for parallelhash256
  size_t size;
  uint8_t nist_number;  // the last arc of its OID, below 2.16.840.1.101.3.4.2; 0 if it has none there

  int strength() const { return static_cast<int>(size) * 4; }  // against collisions, in bits
};

// Null for an unknown name.
const DigestAlgorithm* find_digest(std::string_view name);

// ParallelHash256 with blocks of 65,536 bytes, 64 bytes of output and no customization.
const DigestAlgorithm& parallelhash256();

struct Digest {
  const DigestAlgorithm* algorithm = nullptr;
  std::array<uint8_t, 64> bytes{};

  ByteView view() const { return ByteView(bytes).first(algorithm->size); }
  bool operator==(const Digest&) const = default;
};

// One digest after another, without allocating for each.
class Hasher {
 public:
  // `absorber` serves parallelhash256 alone.
  explicit Hasher(const keccak::Absorber& absorber);
  Hasher() : Hasher(keccak::portable_absorber) {}

  void start(const DigestAlgorithm& algorithm);
  void update(ByteView bytes);
  Digest finish();

  Digest digest(const DigestAlgorithm& algorithm, ByteView bytes);

 private:
  Owned<EVP_MD_CTX, EVP_MD_CTX_free> context_;
  const DigestAlgorithm* algorithm_ = nullptr;
  const keccak::Absorber* absorber_;
  std::unique_ptr<keccak::ParallelHash> parallel_;  // in place of the context
};

}  // namespace pqsign
