#include "formats/envelopes/openpgp/document.h"

#include <ctime>

#include "formats/text/time.h"

namespace pqsign::openpgp {
namespace {

std::optional<Failure> fault_of(const Signature& signature, std::span<const Type> types) {
  const auto invalid = [](const std::string& words) { return Failure{Status::Invalid, "the signature " + words}; };
  if (const std::string_view name = classical_name(signature.algorithm); !name.empty()) {
    return Failure{Status::Invalid, fmt::format("a signature is by a classical key, of {}", name),
                   "pqsign verifies only post-quantum OpenPGP signatures"};
  }
  if (!signature.is_post_quantum()) {
    return invalid(fmt::format("is of version {} and the algorithm {}, which pqsign lacks", signature.version,
                               signature.algorithm));
  }
  if (std::ranges::count(types, signature.type) == 0) {
    return invalid(
        fmt::format("is of the type {:#04x}, which does not sign such a file", static_cast<int>(signature.type)));
  }
  if (!signature.flaw.empty()) return invalid(signature.flaw);
  if (signature.issuer.empty()) return invalid("names no key");
  return std::nullopt;
}

}  // namespace

std::vector<Signature> parse_signatures(ByteView packets) {
  constexpr std::string_view what = "OpenPGP signature";
  std::vector<Signature> signatures;
  for (const Packet& packet : split_packets(packets, what)) {
    if (packet.tag != Tag::Signature) throw InputError("it holds OpenPGP packets other than signatures");
    if (signatures.size() == most_signatures)
      throw InputError(fmt::format("it is past the limit of {} signatures", most_signatures));
    signatures.push_back(parse_signature(packet.body));
  }
  return signatures;
}

Bytes dearmoured_signatures(std::string_view text) {
  Bytes packets;
  while (!(text = trimmed(text)).empty()) {
    if (!begins_with_pem_block(text, signature_label)) throw InputError("there is other text besides the signature");
    if (text.find(pem_end) == npos) damaged("OpenPGP signature");
    append(packets, dearmoured(take_pem_block(text)));
  }
  return packets;
}

void DocumentSigning::begin(std::span<const KnownKey* const> keys, Type type) {
  drafts_.resize(keys.size());
  const int64_t now = std::time(nullptr);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (const auto lapse = keys[i]->lapse(now)) throw KeyError(fmt::format("the key {} {}", keys[i]->id, *lapse));
    drafts_[i].begin(keys[i]->algorithm(), keys[i]->id, type, now);
  }
}

void DocumentSigning::take(ByteView piece) {
  for (Draft& draft : drafts_) draft.take(piece);
}

Bytes DocumentSigning::packet(size_t key, ByteView signature) const {
  Bytes out;
  drafts_[key].append_packet_to(out, signature);
  return out;
}

Bytes DocumentSigning::packets(std::span<const ByteView> signatures) const {
  Bytes out;
  for (size_t key = 0; key < signatures.size(); ++key) drafts_[key].append_packet_to(out, signatures[key]);
  return out;
}

void DocumentChecking::begin(Bytes packets, std::span<const Type> types) {
  checks_.clear();
  signatures_.clear();
  packets_ = std::move(packets);
  signatures_ = parse_signatures(packets_);
  for (const Signature& signature : signatures_) {
    Check& check = checks_.emplace_back(Check{fault_of(signature, types)});
    if (!check.fault) check.hash.begin(*signature.digest, signature.salt, signature.type);
  }
}

void DocumentChecking::take(ByteView piece) {
  for (Check& check : checks_) {
    if (!check.fault) check.hash.take(piece);
  }
}

void DocumentChecking::add_claims(Opened& opened) const {
  for (size_t i = 0; i < signatures_.size(); ++i) {
    const Signature& signature = signatures_[i];
    opened.claims.push_back({.signature = signature.value,
                             .key_id = signature.issuer,
                             .alg = algorithm_name(signature.algorithm),
                             .fault = checks_[i].fault,
                             .dates = SignatureDates{signature.created, signature.expires}});
  }
}

// Section 5.2.4: the two bytes that a signature has of its digest must be right too.
void DocumentChecking::complete(Opened& opened) {
  for (size_t i = 0; i < signatures_.size(); ++i) {
    Claim& claim = opened.claims[i];
    if (claim.fault) continue;
    const ByteView digest = (checks_[i].digest = checks_[i].hash.finish(signatures_[i].hashed)).view();
    claim.message = Message::whole(digest);
    if (std::ranges::equal(digest.first(2), signatures_[i].digest_start)) continue;
    claim.fault = {Status::Invalid, "the signature does not match", "the content or the signature has changed"};
    claim.is_mismatch = true;
  }
}

const Signature* first_by_another(std::span<const Signature> signatures, const Keyring& keys) {
  const auto found =
      std::ranges::find_if(signatures, [&](const Signature& each) { return keys.find(each.issuer) == nullptr; });
  return found == signatures.end() ? nullptr : &*found;
}

std::string issuer_in_words(const Signature& signature) {
  if (!signature.issuer.empty()) return signature.issuer;
  const std::string_view name = classical_name(signature.algorithm);
  return name.empty() ? "which it does not name" : fmt::format("of {}", name);
}

void describe_signatures(JsonWriter& json, std::span<const Signature> signatures) {
  json.name("signatures").begin_array();
  for (const Signature& signature : signatures) {
    const std::string_view other = classical_name(signature.algorithm);
    json.begin_object().name("alg");
    json.word(signature.is_post_quantum() ? algorithm_name(signature.algorithm) : other.empty() ? "unknown" : other);
    if (!signature.issuer.empty()) json.name("key_id").word(signature.issuer);
    if (signature.digest != nullptr) json.name("digest").word(signature.digest->name);
    if (signature.is_post_quantum()) json.name("created").word(format_time(signature.created));
    if (signature.expires) json.name("expires").word(format_time(*signature.expires));
    json.end_object();
  }
  json.end_array();
}

}  // namespace pqsign::openpgp
