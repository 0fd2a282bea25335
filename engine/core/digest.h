// The digests of pre-hashing, bundles and checksum lists, by libcrypto.
#pragma once

#include <openssl/evp.h>

#include <array>
#include <string_view>

#include "engine/core/bytes.h"
#include "engine/core/owned.h"

namespace pqsign {

struct DigestAlgorithm {
  std::string_view name;  // as options and in-toto spell it
  const char* libcrypto_name;
  size_t size;
  uint8_t nist_number;  // the last arc of its OID, below 2.16.840.1.101.3.4.2; 0 if it has none there

  int strength() const { return static_cast<int>(size) * 4; }  // against collisions, in bits
};

// Null for an unknown name.
const DigestAlgorithm* find_digest(std::string_view name);

struct Digest {
  const DigestAlgorithm* algorithm = nullptr;
  std::array<uint8_t, 64> bytes{};

  ByteView view() const { return ByteView(bytes).first(algorithm->size); }
  bool operator==(const Digest&) const = default;
};

// One digest after another, without allocating for each.
class Hasher {
 public:
  Hasher();

  void start(const DigestAlgorithm& algorithm);
  void update(ByteView bytes);
  Digest finish();

  Digest digest(const DigestAlgorithm& algorithm, ByteView bytes);

 private:
  Owned<EVP_MD_CTX, EVP_MD_CTX_free> context_;
  const DigestAlgorithm* algorithm_ = nullptr;
};

}  // namespace pqsign
