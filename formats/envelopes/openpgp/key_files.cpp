// Files of OpenPGP's keys (RFC 9580, section 10): reading, merging and writing them. No signature is checked here.
#include "formats/envelopes/openpgp/key_files.h"

#include <map>
#include <set>

#include "formats/envelopes/openpgp/key_packet.h"
#include "formats/envelopes/openpgp/signature.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign::openpgp {
namespace {

constexpr size_t largest_key = size_t{16} << 20;

Unusable foreign_key(uint8_t key_version, uint8_t algorithm) {
  const char* hint = "'pqsign keygen --format openpgp' makes a post-quantum one";
  const std::string_view name = classical_name(algorithm);
  if (!name.empty())
    return {Unusable::Kind::Classical, KeyError(fmt::format("it is a classical OpenPGP (GPG) key, of {}", name), hint)};
  return {Unusable::Kind::PostQuantum,
          KeyError(fmt::format("it is an OpenPGP key of version {} and the algorithm {}, which pqsign lacks",
                               key_version, algorithm),
                   hint)};
}

std::optional<Signature> as_revocation(const Packet& packet) {
  std::optional<Signature> signature =
      packet.tag == Tag::Signature ? parse_signature_if_whole(packet.body) : std::nullopt;
  if (signature && (signature->type == Type::KeyRevocation || signature->type == Type::SubkeyRevocation))
    return signature;
  return std::nullopt;
}

// A member begins at each primary key, and at each revocation that belongs to none before it.
class MemberSplitter {
 public:
  KeyMembers split(ByteView bytes) {
    for (const Packet& packet : split_packets(bytes, a_key)) {
      const std::optional<Signature> revocation = as_revocation(packet);
      if (is_primary(packet.tag)) {
        begin_key(packet);
      } else if (revocation && (!current_ || (!revocation->issuer.empty() && revocation->issuer != id_))) {
        add_revocation(packet, *revocation);
      } else {
        continue_key(packet);
      }
    }
    return std::move(members_);
  }

 private:
  void begin_key(const Packet& packet) {
    WireReader fields(packet.body, a_key);
    const uint8_t key_version = fields.bytes(1)[0];
    fields.bytes(key_version < 4 ? 6 : 4);
    const uint8_t algorithm = fields.bytes(1)[0];
    const std::optional<KeyPacket> key = read_key_packet(packet);

    current_ = members_.size();
    id_ = key ? key->fingerprint() : "";
    members_.push_back({KeyKind::Transferable});
    if (!key || algorithm_name(algorithm).empty()) members_.back().unusable = foreign_key(key_version, algorithm);
    continue_key(packet);
  }

  void continue_key(const Packet& packet) {
    const bool belongs = is_primary(packet.tag) || is_subkey(packet.tag) || packet.tag == Tag::Signature ||
                         packet.tag == Tag::UserId || packet.tag == Tag::UserAttribute;
    if (!current_ || !belongs) damaged(a_key);
    read_key_packet(packet);

    KeyMember& member = members_[*current_];
    if (is_secret(packet.tag)) member.kind = KeyKind::TransferablePrivate;
    if (!member.unusable) append_packet(member.der, packet.tag, packet.body);
    if (member.der.size() > largest_key)
      throw KeyError(fmt::format("the OpenPGP key is past the limit of {} MiB", largest_key >> 20));
  }

  void add_revocation(const Packet& packet, const Signature& revocation) {
    KeyMember& member = members_.emplace_back(KeyMember{KeyKind::Transferable});
    if (!revocation.is_post_quantum())
      return void(member.unusable = foreign_key(revocation.version, revocation.algorithm));
    if (revocation.issuer.empty())
      throw KeyError("it is an OpenPGP revocation that names no key", "give the key with it");
    append_packet(member.der, packet.tag, packet.body);
  }

  KeyMembers members_;
  std::optional<size_t> current_;
  std::string id_;
};

// Each signature stays with the key or the user id that it first came with.
class Merger {
 public:
  void add(ByteView copy) {
    size_t part = 0;
    for (Packet packet : split_packets(copy, a_key)) {
      if (packet.tag == Tag::Signature) {
        if (signatures_.insert(as_text(packet.body)).second) append_packet(parts_[part], packet.tag, packet.body);
        continue;
      }
      if (const std::optional<KeyPacket> key = read_key_packet(packet)) {
        packet = {is_primary(packet.tag) ? Tag::PublicKey : Tag::PublicSubkey, key->public_body};
      } else if (is_subkey(packet.tag)) {
        continue;  // one of another version cannot be bound, and may be private
      }
      part = part_for(packet);
    }
  }

  // The user ids come before the subkeys.
  Bytes result() const {
    Bytes all = joined(primary_, parts_[0]);
    for (const bool subkeys : {false, true}) {
      for (size_t i = 1; i < parts_.size(); ++i) {
        if (is_subkey(tags_[i]) == subkeys) append(all, parts_[i]);
      }
    }
    return all;
  }

 private:
  size_t part_for(const Packet& packet) {
    if (packet.tag == Tag::PublicKey) {
      if (primary_.empty()) append_packet(primary_, packet.tag, packet.body);
      return 0;
    }
    const auto [found, is_new] = indices_.emplace(std::pair(packet.tag, as_text(packet.body)), parts_.size());
    if (is_new) {
      append_packet(parts_.emplace_back(), packet.tag, packet.body);
      tags_.push_back(packet.tag);
    }
    return found->second;
  }

  Bytes primary_;
  std::vector<Bytes> parts_ = {{}};  // the first has the primary key's own signatures
  std::vector<Tag> tags_ = {Tag::PublicKey};
  std::map<std::pair<Tag, std::string_view>, size_t> indices_;
  std::set<std::string_view> signatures_;
};

std::optional<KeyPacket> secret_packet(ByteView packets, std::string_view id) {
  for (const Packet& packet : split_packets(packets, a_key)) {
    const std::optional<KeyPacket> key = is_secret(packet.tag) ? read_key_packet(packet) : std::nullopt;
    if (key && key->fingerprint() == id) return key;
  }
  return std::nullopt;
}

// --- A new key

// So that a verifier whose clock is a little behind does not find it in the future.
constexpr int64_t backdating = 60;
constexpr size_t longest_user_id = 2048;

void check_order(const KeyFormat::Order& order) {
  if (order.user_id.size() > longest_user_id || !is_utf8(order.user_id) || is_blank(order.user_id) ||
      printable(order.user_id).size() != order.user_id.size()) {
    throw RequestError(fmt::format("a user id is one line of UTF-8, of up to {} bytes", longest_user_id));
  }
  if (order.expires && *order.expires <= order.now) throw RequestError("the key would have expired already");
  if (order.expires > int64_t{UINT32_MAX}) throw RequestError("OpenPGP has no time after " + format_time(UINT32_MAX));
}

// Section 10.1.1. The one key both certifies and signs.
KeyFormat::Files write_new_key(const Key& key, const KeyFormat::Order& order,
                               const std::function<Bytes(ByteView)>& sign) {
  const int64_t created = order.now - backdating;
  const Bytes body = public_body_of(key, created);
  const KeyPacket primary = read_key_packet({Tag::PublicKey, body}).value();

  Bytes terms;
  append_subpacket(terms, Subpacket::KeyFlags, std::to_array<uint8_t>({may_certify | may_sign}));
  if (order.expires) append_subpacket(terms, Subpacket::KeyLifetime, *order.expires - created);
  append_subpacket(terms, Subpacket::PreferredDigests, std::to_array<uint8_t>({10, 8}));
  append_subpacket(terms, Subpacket::Features, std::to_array<uint8_t>({0x09}));

  Bytes rest;
  const auto certify = [&](Type type, ByteView user_id) {
    Draft draft;
    draft.begin(*key.algorithm, primary.fingerprint(), type, created, terms);
    draft.take(joined(primary.hashed_form(), user_id));
    const Bytes value = sign(draft.finish());
    draft.append_packet_to(rest, value);
  };
  certify(Type::DirectKey, {});
  append_packet(rest, Tag::UserId, as_bytes(order.user_id));
  append_subpacket(terms, Subpacket::PrimaryUserId, std::to_array<uint8_t>({1}));
  certify(Type::PositiveCertification, hashed_form_of_user_id(as_bytes(order.user_id)));

  SecretBytes packets;
  append_secret_packet(packets, Tag::SecretKey, body, key.private_key, order.passphrase);
  append(packets, rest);
  return {armoured(private_key_label, packets), public_file_of(packets), primary.fingerprint()};
}

}  // namespace

constexpr KeyFormat key_format = {"openpgp", "ml-dsa-65-ed25519", check_order, write_new_key};

}  // namespace pqsign::openpgp

namespace pqsign {

std::optional<KeyMembers> read_transferable_members(const PemBlock& block) {
  using namespace openpgp;
  const bool is_key = block.label == public_key_label || block.label == private_key_label;
  if (!is_key && block.label != signature_label) return std::nullopt;
  const SecretBytes bytes = dearmoured(block);
  if (!is_key && !as_revocation(split_packets(bytes, a_key).front())) return std::nullopt;
  return MemberSplitter().split(bytes);
}

// No text has these bytes.
bool begins_with_transferable_key(ByteView bytes) {
  using namespace openpgp;
  const std::optional<Packet> packet = take_packet(bytes);
  if (packet && as_revocation(*packet)) return true;
  if (!packet || !is_primary(packet->tag) || packet->body.size() < 10) return false;
  const uint8_t algorithm = packet->body[5];
  if (packet->body[0] == 4) return !classical_name(algorithm).empty() && take_packet(bytes);
  return packet->body[0] == version && packet->body[6] == 0 && packet->body[7] == 0;
}

bool begins_with_transferable_private_key(ByteView bytes) {
  if (!begins_with_transferable_key(bytes)) return false;
  const openpgp::Packet packet = openpgp::take_packet(bytes).value();
  return openpgp::is_secret(packet.tag) && packet.body[0] == openpgp::version;
}

KeyMembers take_transferable_members(ByteView& bytes) {
  const ByteView all = bytes;
  while (openpgp::take_packet(bytes)) {
  }
  if (!bytes.empty() && bytes[0] >= 0x80) damaged(openpgp::a_key);
  return openpgp::MemberSplitter().split(all.first(all.size() - bytes.size()));
}

std::vector<std::string> transferable_ids(ByteView packets) {
  using namespace openpgp;
  std::vector<std::string> ids;
  for (const Packet& packet : split_packets(packets, a_key)) {
    if (const std::optional<KeyPacket> key = read_key_packet(packet)) ids.push_back(key->fingerprint());
    if (ids.empty()) ids.push_back(parse_signature(packet.body).issuer);
  }
  return ids;
}

Bytes merge_transferable(std::span<const ByteView> copies) {
  openpgp::Merger merger;
  for (const ByteView copy : copies) merger.add(copy);
  return merger.result();
}

bool has_private_half(ByteView packets, std::string_view id) { return openpgp::secret_packet(packets, id).has_value(); }

bool is_protected(ByteView packets) {
  return std::ranges::any_of(openpgp::split_packets(packets, openpgp::a_key), [](const openpgp::Packet& packet) {
    const std::optional<openpgp::KeyPacket> key = read_key_packet(packet);
    return key && key->is_protected();
  });
}

// For each of these algorithms, the material is the private key as its row has it.
PrivateKeyParts private_half(Algorithms algorithms, ByteView packets, std::string_view id,
                             const Passphrases& passphrases) {
  const openpgp::KeyPacket key = openpgp::secret_packet(packets, id).value();
  return {.algorithm = find_algorithm(algorithms, openpgp::algorithm_name(key.algorithm)),
          .expanded = private_material(key, passphrases),
          .public_key = {key.material.begin(), key.material.end()}};
}

SecretBytes private_file_of(ByteView packets, const Passphrases& older, ByteView newer) {
  using namespace openpgp;
  SecretBytes copy;
  for (const Packet& packet : split_packets(packets, a_key)) {
    if (!is_secret(packet.tag)) {
      append_packet(copy, packet.tag, packet.body);
    } else if (const std::optional<KeyPacket> key = read_key_packet(packet)) {
      append_secret_packet(copy, packet.tag, key->public_body, private_material(*key, older), newer);
    } else {
      damaged(a_key);
    }
  }
  return armoured(private_key_label, copy);
}

std::string public_file_of(ByteView packets) {
  return std::string(as_text(openpgp::armoured(openpgp::public_key_label, merge_transferable({&packets, 1}))));
}

}  // namespace pqsign
