// OpenPGP's packets and armour (RFC 9580, sections 4 and 6), and its numbers for algorithms.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "formats/keys/pem_blocks.h"
#include "formats/keys/ssh_wire.h"

namespace pqsign::openpgp {

constexpr uint8_t version = 6;

enum class Tag : uint8_t {
  Signature = 2,
  SecretKey = 5,
  PublicKey = 6,
  SecretSubkey = 7,
  Marker = 10,
  Trust = 12,
  UserId = 13,
  PublicSubkey = 14,
  UserAttribute = 17,
  Padding = 21,
  FirstNonCritical = 40,
};

struct Packet {
  Tag tag;
  ByteView body;

  bool may_be_skipped() const;
};

// Takes a whole packet from the front, or else nothing. Keys and signatures may not come in parts.
std::optional<Packet> take_packet(ByteView& bytes);

// Throws Error, which says that `what` is damaged, unless all of it is packets. Those that say nothing are left out.
std::vector<Packet> split_packets(ByteView bytes, std::string_view what);

Bytes packet_header(Tag tag, size_t body_size);

template <class Container>
void append_packet(Container& out, Tag tag, ByteView body) {
  append(out, packet_header(tag, body.size()));
  append(out, body);
}

// For a packet or a subpacket.
void append_length(Bytes& out, size_t length);

inline constexpr std::string_view signature_label = "PGP SIGNATURE";
inline constexpr std::string_view public_key_label = "PGP PUBLIC KEY BLOCK";
inline constexpr std::string_view private_key_label = "PGP PRIVATE KEY BLOCK";

// Headers and a checksum are passed over. Throws Error.
SecretBytes dearmoured(const PemBlock& block);
SecretBytes armoured(std::string_view label, ByteView packets);

// The name of the row for one of RFC 9980's signature algorithms. Empty for any other number.
std::string_view algorithm_name(uint8_t number);
uint8_t number_of(const Algorithm& algorithm);

// "RSA". Empty unless the number is that of a classical algorithm.
std::string_view classical_name(uint8_t number);

}  // namespace pqsign::openpgp
