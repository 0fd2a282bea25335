#include "formats/keys/oid.h"

#include <openssl/objects.h>

#include <algorithm>
#include <array>

#include "formats/keys/der.h"

namespace pqsign {
namespace {

struct NearMiss {
  std::string_view oid;  // with a dot at its end, every OID below it
  std::string_view name;
};

// Keys that could be taken for ours. A HashML-DSA key has ML-DSA's bytes, but its owner has bound it to one mode.
constexpr std::array<NearMiss, 8> near_misses = {{
    {"2.16.840.1.101.3.4.3.32", "HashML-DSA-44 with SHA-512, a key for pre-hash signatures alone"},
    {"2.16.840.1.101.3.4.3.33", "HashML-DSA-65 with SHA-512, a key for pre-hash signatures alone"},
    {"2.16.840.1.101.3.4.3.34", "HashML-DSA-87 with SHA-512, a key for pre-hash signatures alone"},
    {"1.3.6.1.4.1.2.267.12.", "the 2023 draft of ML-DSA, which is not the standard"},
    {"1.3.6.1.4.1.2.267.", "round 3 Dilithium, which is not ML-DSA"},
    {"1.3.6.1.4.1.22554.5.6.", "Kyber or the 2023 draft of ML-KEM, which is not the standard"},
    {"1.3.9999.3.", "a Falcon of an older encoding, or a hybrid with Falcon"},
    {"2.16.840.1.114027.80.", "an early draft's composite of two algorithms"},
}};

std::string oid_as_text(const ASN1_OBJECT* oid, bool dotted) {
  std::array<char, 100> text{};
  OBJ_obj2txt(text.data(), text.size(), oid, dotted ? 1 : 0);
  return text.data();
}

// An OID that is not among these may be that of a post-quantum key, or a damaged one of ours.
constexpr std::array classical_algorithms = {NID_rsaEncryption,
                                             NID_rsassaPss,
                                             NID_rsaesOaep,
                                             NID_dsa,
                                             NID_X9_62_id_ecPublicKey,
                                             NID_sm2,
                                             NID_ED448,
                                             NID_X25519,
                                             NID_X448,
                                             NID_dhKeyAgreement,
                                             NID_dhpublicnumber,
                                             NID_id_GostR3410_2001,
                                             NID_id_GostR3410_2012_256,
                                             NID_id_GostR3410_2012_512};

KeyError other_algorithm(const ASN1_OBJECT* oid) {
  const std::string dotted = dotted_oid(oid);
  const auto* known = std::ranges::find_if(near_misses, [&](const NearMiss& miss) {
    return miss.oid.ends_with('.') ? dotted.starts_with(miss.oid) : dotted == miss.oid;
  });
  return KeyError("the key's algorithm is " + (known != near_misses.end() ? std::string(known->name) : oid_name(oid)),
                  "'pqsign keygen --help' lists the algorithms that pqsign has");
}

}  // namespace

OwnedOid oid_from_dotted(const std::string& dotted) {
  OwnedOid oid(OBJ_txt2obj(dotted.c_str(), 1));
  if (!oid) throw std::bad_alloc();
  return oid;
}

std::string dotted_oid(const ASN1_OBJECT* oid) { return oid_as_text(oid, true); }
std::string oid_name(const ASN1_OBJECT* oid) { return oid_as_text(oid, false); }

const Algorithm& algorithm_of(Algorithms algorithms, const ASN1_OBJECT* oid) {
  if (const Algorithm* algorithm = find_algorithm_by_oid(algorithms, dotted_oid(oid))) return *algorithm;
  throw other_algorithm(oid);
}

std::optional<Unusable> unusable_algorithm(Algorithms algorithms, ByteView der) {
  ByteView fields = take_content(der, DerTag::Sequence).value_or(ByteView());
  const bool is_private = take_content(fields, DerTag::Integer).has_value();
  const std::optional<ByteView> identifier = take_content(fields, DerTag::Sequence);
  const bool has_key = take_content(fields, is_private ? DerTag::OctetString : DerTag::BitString).has_value();
  if (!identifier || !has_key || !der.empty()) return std::nullopt;

  const uint8_t* start = identifier->data();
  const OwnedOid oid(d2i_ASN1_OBJECT(nullptr, &start, std::ssize(*identifier)));
  if (!oid || find_algorithm_by_oid(algorithms, dotted_oid(oid.get())) != nullptr) return std::nullopt;
  const bool classical = std::ranges::count(classical_algorithms, OBJ_obj2nid(oid.get())) > 0;
  return Unusable{classical ? Unusable::Kind::Classical : Unusable::Kind::PostQuantum, other_algorithm(oid.get())};
}

}  // namespace pqsign
