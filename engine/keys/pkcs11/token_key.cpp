#include "engine/keys/pkcs11/token_key.h"

#include <fmt/core.h>

#include "formats/keys/keys.h"

namespace pqsign::pkcs11 {
namespace {

// For CKP_ML_DSA_44, CKP_ML_DSA_65 and CKP_ML_DSA_87, which count from 1. RFC 9881 and RFC 8410 give the OIDs.
constexpr std::array<std::string_view, 3> ml_dsa_oids = {"2.16.840.1.101.3.4.3.17", "2.16.840.1.101.3.4.3.18",
                                                         "2.16.840.1.101.3.4.3.19"};
constexpr std::string_view ed25519_oid = "1.3.101.112";
constexpr size_t ed25519_key_size = 32;

Bytes encode_under(std::string_view oid, ByteView key) {
  const Algorithm algorithm{.oid = oid};
  return encode_public_key({&algorithm, key});
}

[[noreturn]] void refuse_key_type() { throw KeyError("it is neither an ML-DSA nor an Ed25519 key"); }

}  // namespace

TokenKey::TokenKey(const helper::Greeting& greeting) : uri_(greeting.key), session_(uri_.find_token(), greeting.pin) {
  if (greeting.public_key_only) {
    const std::vector<CK_OBJECT_HANDLE> shown_to_all = session_.find(CKO_PUBLIC_KEY, uri_.attributes());
    if (shown_to_all.size() == 1) {
      public_key_ = encode_public(shown_to_all.front());
      return;
    }
  }
  session_.log_in();
  find_private_key();
  public_key_ = public_half();
}

void TokenKey::find_private_key() {
  const std::vector<CK_OBJECT_HANDLE> keys = session_.find(CKO_PRIVATE_KEY, uri_.attributes());
  const std::string label = session_.token().label();
  if (keys.empty()) throw KeyError(fmt::format("no private key on the token '{}' matches its URI", label));
  if (keys.size() > 1) {
    throw KeyError(fmt::format("several keys on the token '{}' match its URI; choose one with object= or id=", label));
  }
  private_key_ = keys.front();
  const std::optional<CK_ULONG> type = session_.number_of(private_key_, CKA_KEY_TYPE);
  if (type != ckk_ml_dsa && type != ckk_ec_edwards) refuse_key_type();
  is_ml_dsa_ = type == ckk_ml_dsa;
  always_authenticate_ = session_.bytes_of(private_key_, CKA_ALWAYS_AUTHENTICATE) == Bytes{CK_TRUE};
}

// By convention the halves of a pair share an id, or else a label.
Bytes TokenKey::public_half() const {
  for (const CK_ATTRIBUTE_TYPE type : {CKA_ID, CKA_LABEL}) {
    Bytes shared = session_.bytes_of(private_key_, type);
    if (shared.empty()) continue;
    const std::vector<CK_OBJECT_HANDLE> keys = session_.find(CKO_PUBLIC_KEY, {{type, shared.data(), shared.size()}});
    if (keys.size() == 1) return encode_public(keys.front());
  }
  Bytes attached = session_.bytes_of(private_key_, CKA_PUBLIC_KEY_INFO);
  if (attached.empty()) throw KeyError("the token has no one public key with its id or its label");
  return attached;
}

Bytes TokenKey::encode_public(CK_OBJECT_HANDLE object) const {
  const std::optional<CK_ULONG> type = session_.number_of(object, CKA_KEY_TYPE);
  if (type == ckk_ml_dsa) {
    const CK_ULONG set = session_.number_of(object, cka_parameter_set).value_or(0);
    if (set == 0 || set > ml_dsa_oids.size()) throw KeyError("its ML-DSA parameter set is unknown");
    return encode_under(ml_dsa_oids[set - 1], session_.bytes_of(object, CKA_VALUE));
  }
  if (type != ckk_ec_edwards) refuse_key_type();
  // Tokens differ on whether the point is bare or in an OCTET STRING. One of another size is Ed448's.
  const Bytes point = session_.bytes_of(object, CKA_EC_POINT);
  const bool wrapped = point.size() == ed25519_key_size + 2 && point[0] == 0x04 && point[1] == ed25519_key_size;
  if (!wrapped && point.size() != ed25519_key_size) refuse_key_type();
  return encode_under(ed25519_oid, ByteView(point).last(ed25519_key_size));
}

Bytes TokenKey::sign(ByteView message, ByteView context) {
  if (!is_ml_dsa_ && !context.empty()) throw RequestError("Ed25519 has no context");
  // Without a parameter, ML-DSA has an empty context and is hedged if the token can do that.
  SignAdditionalContext parameter{ckh_hedge_preferred, context.data(), context.size()};
  const CK_MECHANISM mechanism = context.empty() ? CK_MECHANISM{is_ml_dsa_ ? ckm_ml_dsa : ckm_eddsa, nullptr, 0}
                                                 : CK_MECHANISM{ckm_ml_dsa, &parameter, sizeof parameter};
  return session_.sign(private_key_, mechanism, message, always_authenticate_);
}

}  // namespace pqsign::pkcs11
