#include "formats/envelopes/openpgp/signature.h"

#include "engine/core/base/random.h"
#include "formats/text/text.h"

namespace pqsign::openpgp {
namespace {

constexpr std::string_view a_signature = "OpenPGP signature";
constexpr uint8_t critical = 0x80;
constexpr size_t fingerprint_size = 32;

// Section 9.5.
struct NumberedDigest {
  uint8_t number;
  std::string_view name;
  size_t salt_size;
};

constexpr NumberedDigest own_digest = {10, "sha512", 32};
constexpr std::array<NumberedDigest, 6> numbered_digests = {
    {{8, "sha256", 16}, {9, "sha384", 24}, own_digest, {11, "sha224", 16}, {12, "sha3_256", 16}, {14, "sha3_512", 32}}};

// Besides those that are read: whether it may be exported, the key's short id, and preferences. None restricts
// anything.
constexpr auto harmless_subpackets = std::to_array<uint8_t>({4, 11, 16, 21, 22, 23, 25, 29, 30, 39});

size_t take_subpacket_length(WireReader& area) {
  const size_t first = area.bytes(1)[0];
  if (first < 192) return first;
  return first == 255 ? area.number() : ((first - 192) << 8) + area.bytes(1)[0] + 192;
}

uint32_t whole_number(WireReader content) {
  const uint32_t number = content.number();
  content.expect(content.rest().empty());
  return number;
}

// Anyone can change the area that is not hashed, so only what proves itself is taken from there.
class SubpacketReader {
 public:
  explicit SubpacketReader(Signature& signature) : signature_(signature) {}

  void read(ByteView hashed, ByteView unhashed) {
    read_area(unhashed, false);
    read_area(hashed, true);
    if (!created_) signature_.flaw = "has no time of creation";
    signature_.created = created_.value_or(0);
    if (lifetime_ != 0) signature_.expires = signature_.created + lifetime_;
  }

 private:
  void read_area(ByteView bytes, bool is_hashed) {
    for (WireReader area(bytes, a_signature); !area.rest().empty();) {
      WireReader content(area.bytes(take_subpacket_length(area)), a_signature);
      const uint8_t type = content.bytes(1)[0];
      const auto plain = static_cast<uint8_t>(type & ~critical);
      const bool is_known = take_anywhere(Subpacket{plain}, content) ||
                            (is_hashed && take_hashed(Subpacket{plain}, content)) ||
                            std::ranges::count(harmless_subpackets, plain) > 0;
      if (!is_known && type != plain)
        signature_.flaw = fmt::format("has a critical subpacket of the unknown type {}", plain);
    }
  }

  bool take_anywhere(Subpacket type, WireReader content) {
    if (type == Subpacket::Embedded) signature_.embedded.push_back(content.rest());
    if (type == Subpacket::IssuerFingerprint) {
      content.expect(content.bytes(1)[0] == version && content.rest().size() == fingerprint_size);
      signature_.issuer = to_hex(content.rest());
    }
    return type == Subpacket::Embedded || type == Subpacket::IssuerFingerprint;
  }

  bool take_hashed(Subpacket type, WireReader content) {
    switch (type) {
      case Subpacket::Created: created_ = whole_number(content); return true;
      case Subpacket::Lifetime: lifetime_ = whole_number(content); return true;
      case Subpacket::KeyLifetime: signature_.key_lifetime = whole_number(content); return true;
      case Subpacket::KeyFlags: signature_.key_flags = content.rest().empty() ? 0 : content.rest()[0]; return true;
      default: return false;
    }
  }

  Signature& signature_;
  std::optional<uint32_t> created_;
  uint32_t lifetime_ = 0;
};

// RFC 9980 asks for 256 bits or more.
void choose_digest(Signature& signature, uint8_t number) {
  const auto* found = std::ranges::find(numbered_digests, number, &NumberedDigest::number);
  if (found == numbered_digests.end()) {
    signature.flaw = fmt::format("has the digest number {}, which is weak or unknown", number);
    return;
  }
  signature.digest = find_digest(found->name);
  if (signature.digest->size < 32) signature.flaw = fmt::format("has the digest {}, which is too weak", found->name);
  if (signature.salt.size() != found->salt_size) signature.flaw = "has a salt of the wrong size";
}

}  // namespace

const DigestAlgorithm* digest_numbered(uint8_t number) {
  const auto* found = std::ranges::find(numbered_digests, number, &NumberedDigest::number);
  return found == numbered_digests.end() ? nullptr : find_digest(found->name);
}

Signature parse_signature(ByteView body) {
  WireReader fields(body, a_signature);
  Signature signature{.version = fields.bytes(1)[0]};
  const bool is_ancient = signature.version < 4;  // section 5.2.2
  if (is_ancient) fields.bytes(1);
  signature.type = Type{fields.bytes(1)[0]};
  if (is_ancient) fields.bytes(12);
  signature.algorithm = fields.bytes(1)[0];
  if (!signature.is_post_quantum()) return signature;

  const uint8_t digest = fields.bytes(1)[0];
  const ByteView hashed = fields.string();
  signature.hashed = body.first(body.size() - fields.rest().size());
  SubpacketReader(signature).read(hashed, fields.string());
  signature.digest_start = fields.bytes(2);
  signature.salt = fields.bytes(fields.bytes(1)[0]);
  signature.value = fields.rest();
  choose_digest(signature, digest);
  return signature;
}

std::optional<Signature> parse_signature_if_whole(ByteView body) {
  try {
    return parse_signature(body);
  } catch (const DamagedError&) {
    return std::nullopt;
  }
}

void SignatureHash::begin(const DigestAlgorithm& digest, ByteView salt, Type type) {
  hasher_.start(digest);
  hasher_.update(salt);
  is_text_ = type == Type::Text;
  after_cr_ = false;
}

void SignatureHash::take(ByteView piece) {
  if (!is_text_) return hasher_.update(piece);
  std::array<uint8_t, 4096> canonical;
  size_t size = 0;
  for (const uint8_t byte : piece) {
    const bool follows_cr = std::exchange(after_cr_, byte == '\r');
    if (byte != '\r' && byte != '\n') {
      canonical[size++] = byte;
    } else if (byte == '\r' || !follows_cr) {
      canonical[size++] = '\r';
      canonical[size++] = '\n';
    }
    if (size + 2 > canonical.size()) hasher_.update({canonical.data(), std::exchange(size, 0)});
  }
  hasher_.update({canonical.data(), size});
}

// Section 5.2.4.
Digest SignatureHash::finish(ByteView hashed) {
  Bytes trailer = {version, 0xff};
  append_wire_number(trailer, hashed.size());
  hasher_.update(hashed);
  hasher_.update(trailer);
  return hasher_.finish();
}

void Draft::begin(const Algorithm& algorithm, std::string_view issuer, Type type, int64_t now, ByteView subpackets) {
  std::array<uint8_t, 1 + fingerprint_size> fingerprint = {version};
  if (!from_hex(issuer, ByteSpan(fingerprint).subspan(1))) throw std::logic_error("a key's id is no fingerprint");
  Bytes area;
  append_subpacket(area, Subpacket::Created, now);
  append(area, subpackets);
  append_subpacket(area, Subpacket::IssuerFingerprint, fingerprint);

  hashed_ = {version, static_cast<uint8_t>(type), number_of(algorithm), own_digest.number};
  append_wire_string(hashed_, area);
  fill_random(salt_);
  hash_.begin(*find_digest(own_digest.name), salt_, type);
}

ByteView Draft::finish() {
  digest_ = hash_.finish(hashed_);
  return digest_.view();
}

void Draft::append_packet_to(Bytes& out, ByteView value) const {
  Bytes fields = hashed_;
  append_wire_string(fields, {});
  append(fields, digest_.view().first(2));
  fields.push_back(static_cast<uint8_t>(salt_.size()));
  append(fields, salt_);

  append(out, packet_header(Tag::Signature, fields.size() + value.size()));
  append(out, fields);
  append(out, value);
}

// Whatever sets a limit is critical, so that no reader can overlook it.
void append_subpacket(Bytes& out, Subpacket type, ByteView content) {
  const bool is_critical = type == Subpacket::Created || type == Subpacket::KeyLifetime || type == Subpacket::KeyFlags;
  append_length(out, 1 + content.size());
  out.push_back(static_cast<uint8_t>(type) | (is_critical ? critical : 0));
  append(out, content);
}

void append_subpacket(Bytes& out, Subpacket type, int64_t number) {
  Bytes content;
  append_wire_number(content, number);
  append_subpacket(out, type, content);
}

}  // namespace pqsign::openpgp
