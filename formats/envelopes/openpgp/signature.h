// One signature packet (RFC 9580, section 5.2), and the digest that it signs.
#pragma once

#include "engine/core/hashes/digest.h"
#include "formats/envelopes/openpgp/packets.h"

namespace pqsign::openpgp {

enum class Type : uint8_t {
  Binary = 0x00,
  Text = 0x01,
  GenericCertification = 0x10,
  PositiveCertification = 0x13,
  SubkeyBinding = 0x18,
  PrimaryKeyBinding = 0x19,
  DirectKey = 0x1f,
  KeyRevocation = 0x20,
  SubkeyRevocation = 0x28,
  CertificationRevocation = 0x30,
};

enum class Subpacket : uint8_t {
  Created = 2,
  Lifetime = 3,
  KeyLifetime = 9,
  PreferredDigests = 21,
  PrimaryUserId = 25,
  KeyFlags = 27,
  Features = 30,
  Embedded = 32,
  IssuerFingerprint = 33,
};

constexpr uint8_t may_certify = 1;
constexpr uint8_t may_sign = 2;

// Null unless the number is that of SHA-2 or SHA-3.
const DigestAlgorithm* digest_numbered(uint8_t number);

// It points into the packet.
struct Signature {
  uint8_t version = 0;
  Type type = Type::Binary;
  uint8_t algorithm = 0;

  // Whether it is of version 6 and by one of RFC 9980's algorithms. Otherwise the rest is not read.
  bool is_post_quantum() const { return version == openpgp::version && !algorithm_name(algorithm).empty(); }

  const DigestAlgorithm* digest = nullptr;  // null if it is not known, which is a flaw
  ByteView hashed;                          // the fields that follow the data into the digest
  ByteView digest_start;
  ByteView salt;
  ByteView value;

  std::string issuer;  // a fingerprint, which may be missing
  int64_t created = 0;
  std::optional<int64_t> expires;
  uint32_t key_lifetime = 0;  // 0 is for ever
  std::optional<uint8_t> key_flags;
  std::vector<ByteView> embedded;

  std::string flaw;  // why it can vouch for nothing, even if it is genuine; it completes "the signature ..."
};

// Throws Error if it is damaged.
Signature parse_signature(ByteView body);
std::optional<Signature> parse_signature_if_whole(ByteView body);

class SignatureHash {
 public:
  // For a text signature, each line ending is taken as CRLF.
  void begin(const DigestAlgorithm& digest, ByteView salt, Type type);
  void take(ByteView piece);
  Digest finish(ByteView hashed);

 private:
  Hasher hasher_;
  bool is_text_ = false;
  bool after_cr_ = false;
};

// A signature in the making. It is used again for the next.
class Draft {
 public:
  // `subpackets` come besides the time and the issuer.
  void begin(const Algorithm& algorithm, std::string_view issuer, Type type, int64_t now, ByteView subpackets = {});
  void take(ByteView piece) { hash_.take(piece); }

  // What the key is to sign. It lasts until the next begin().
  ByteView finish();
  void append_packet_to(Bytes& out, ByteView value) const;

 private:
  std::array<uint8_t, 32> salt_{};
  Bytes hashed_;
  SignatureHash hash_;
  Digest digest_;
};

void append_subpacket(Bytes& out, Subpacket type, ByteView content);
void append_subpacket(Bytes& out, Subpacket type, int64_t number);

}  // namespace pqsign::openpgp
