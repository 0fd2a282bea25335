#include "formats/envelopes/openpgp/packets.h"

#include "formats/text/text.h"

namespace pqsign::openpgp {
namespace {

constexpr uint8_t first_algorithm = 30;
constexpr std::array<std::string_view, 5> algorithm_names = {"openpgp-ml-dsa-65-ed25519", "openpgp-ml-dsa-87-ed448",
                                                             "openpgp-slh-dsa-shake-128s", "openpgp-slh-dsa-shake-128f",
                                                             "openpgp-slh-dsa-shake-256s"};

std::optional<size_t> take_big_endian(ByteView& bytes, size_t size) {
  if (bytes.size() < size) return std::nullopt;
  size_t value = 0;
  for (const uint8_t byte : bytes.first(size)) value = value << 8 | byte;
  bytes = bytes.subspan(size);
  return value;
}

// Section 4.2.1.
std::optional<size_t> take_length(ByteView& bytes) {
  const std::optional<size_t> first = take_big_endian(bytes, 1);
  if (!first || *first < 192) return first;
  if (*first == 255) return take_big_endian(bytes, 4);
  const std::optional<size_t> second = *first < 224 ? take_big_endian(bytes, 1) : std::nullopt;
  return second ? std::optional(((*first - 192) << 8) + *second + 192) : std::nullopt;
}

// Section 4.2.2.
std::optional<size_t> take_legacy_length(ByteView& bytes, int type) {
  return type == 3 ? std::nullopt : take_big_endian(bytes, size_t{1} << type);
}

// Secret stores and JSON write a line break as \n, and a slash as \/.
SecretBytes unescaped(std::string_view text) {
  SecretBytes plain;
  plain.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_break = text[i] == '\r' || (i > 0 && text[i - 1] == '\\' && (text[i] == 'n' || text[i] == 'r'));
    if (text[i] != '\\') plain.push_back(is_break ? '\n' : text[i]);
  }
  return plain;
}

}  // namespace

bool Packet::may_be_skipped() const {
  return tag == Tag::Marker || tag == Tag::Trust || tag == Tag::Padding || tag >= Tag::FirstNonCritical;
}

std::optional<Packet> take_packet(ByteView& bytes) {
  if (bytes.empty() || bytes[0] < 0x80) return std::nullopt;
  const uint8_t first = bytes[0];
  const bool is_legacy = first < 0xc0;
  ByteView rest = bytes.subspan(1);
  const std::optional<size_t> length = is_legacy ? take_legacy_length(rest, first & 3) : take_length(rest);
  if (!length || *length > rest.size()) return std::nullopt;

  bytes = rest.subspan(*length);
  return Packet{static_cast<Tag>((first & 0x3f) >> (is_legacy ? 2 : 0)), rest.first(*length)};
}

std::vector<Packet> split_packets(ByteView bytes, std::string_view what) {
  std::vector<Packet> packets;
  while (const std::optional<Packet> packet = take_packet(bytes)) {
    if (!packet->may_be_skipped()) packets.push_back(*packet);
  }
  if (!bytes.empty() || packets.empty()) damaged(what);
  return packets;
}

void append_length(Bytes& out, size_t length) {
  if (length < 192) {
    out.push_back(static_cast<uint8_t>(length));
  } else if (length < 8384) {
    out.push_back(static_cast<uint8_t>(((length - 192) >> 8) + 192));
    out.push_back(static_cast<uint8_t>(length - 192));
  } else {
    out.push_back(255);
    append_wire_number(out, length);
  }
}

Bytes packet_header(Tag tag, size_t body_size) {
  Bytes header = {static_cast<uint8_t>(0xc0 | static_cast<uint8_t>(tag))};
  append_length(header, body_size);
  return header;
}

SecretBytes dearmoured(const PemBlock& block) {
  const SecretBytes plain = unescaped(block.body);
  std::string_view digits = trimmed(as_text(plain));

  // Base64 has no colon, so the last one is in the last header.
  if (const size_t colon = digits.rfind(':'); colon != npos) {
    digits.remove_prefix(std::min(digits.find('\n', colon), digits.size()));
  }
  constexpr size_t checksum_size = 5;
  if (digits.size() >= checksum_size && digits.rfind('=') == digits.size() - checksum_size) {
    digits.remove_suffix(checksum_size);
  }

  SecretBytes bytes;
  if (!from_loose_base64(digits, bytes)) damaged(fmt::format("base64 of the {}", block.label));
  return bytes;
}

// A blank line ends the headers, of which there are none. Version 6 has no checksum.
SecretBytes armoured(std::string_view label, ByteView packets) {
  SecretBytes text;
  append_pem_block(text, label, packets);
  text.insert(std::ranges::find(text, '\n'), '\n');
  return text;
}

std::string_view algorithm_name(uint8_t number) {
  const size_t index = static_cast<uint8_t>(number - first_algorithm);
  return index < algorithm_names.size() ? algorithm_names[index] : "";
}

uint8_t number_of(const Algorithm& algorithm) {
  return static_cast<uint8_t>(first_algorithm +
                              (std::ranges::find(algorithm_names, algorithm.name) - algorithm_names.begin()));
}

std::string_view classical_name(uint8_t number) {
  switch (number) {
    case 1:
    case 2:
    case 3: return "RSA";
    case 16:
    case 20: return "Elgamal";
    case 17: return "DSA";
    case 18: return "ECDH";
    case 19: return "ECDSA";
    case 22: return "EdDSA";
    case 25: return "X25519";
    case 26: return "X448";
    case 27: return "Ed25519";
    case 28: return "Ed448";
    default: return "";
  }
}

}  // namespace pqsign::openpgp
