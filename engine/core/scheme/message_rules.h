// The part of a scheme's row that says how a user's message becomes what the kernels take.
//
// The message is framed: a header goes before it or, with a pre-hash, before its digest. A short framed message travels
// to the kernels as it is (MessageForm::Whole). A long one is hashed on the host, in one pass or several, and the
// resulting value travels in its place (MessageForm::Hashed).
#pragma once

#include "engine/core/hashes/digest.h"
#include "engine/core/scheme/key.h"

namespace pqsign {

constexpr size_t max_context_size = 255;

// What, besides its bytes, goes into a message's signature.
struct Framing {
  ByteView context;
  const DigestAlgorithm* prehash = nullptr;
};

// Room for a context, a scheme's labels and a digest.
using Header = ShortBytes<448>;

// The header of M' in FIPS 204 (Algorithms 2 to 5) and FIPS 205 (Algorithms 22 to 25).
void write_fips_header(const Algorithm& algorithm, const Framing& framing, Header& header);

// One reading of the framed message: a hash of a prefix, then the message. `value` is carried from pass to pass.
struct HashPass {
  std::string_view digest;  // as find_digest() names it; empty for SHAKE256, which runs in the Keccak lanes

  // Appends to `prefix`, which is wiped after use.
  void (*prefix)(const Key& key, ByteView value, SecretBytes& prefix);

  // `output` is the digest or, for SHAKE256, the whole state, which begins with the first 136 bytes of output.
  void (*finish)(const Key& key, ByteView output, ByteSpan value);
};

constexpr size_t max_hashed_size = 256;

struct MessageRules {
  // Null if there is no header. The framing has passed check_framing().
  void (*write_header)(const Algorithm& algorithm, const Framing& framing, Header& header) = nullptr;

  // For a scheme that always signs a digest, its name.
  std::string_view own_prehash;

  // The size of the value, up to max_hashed_size. If 0, the kernels take only whole messages, and the rest is unused.
  size_t hashed_size = 0;
  std::span<const HashPass> to_sign;
  std::span<const HashPass> to_verify;

  // These two are null where the value depends on the key and the message alone. Otherwise they give it its first
  // bytes, before any pass; the rest are zeros. `randomness` has the row's size, or is empty for a deterministic
  // signature. The key is private for the first, and the signature passes could_be_signature().
  void (*begin_signing)(const Key& key, ByteView randomness, ByteSpan value) = nullptr;
  void (*begin_verifying)(const Key& key, ByteView signature, ByteSpan value) = nullptr;

  // Whether signing one value twice could give the key away.
  bool single_use = false;
};

}  // namespace pqsign
