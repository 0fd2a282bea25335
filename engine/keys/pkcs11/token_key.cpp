#include "engine/keys/pkcs11/token_key.h"

#include <fmt/core.h>

#include "formats/keys/certificate.h"
#include "formats/keys/keys.h"

namespace pqsign::pkcs11 {
namespace {

// For CKP_ML_DSA_44, CKP_ML_DSA_65 and CKP_ML_DSA_87, which count from 1. RFC 9881 and RFC 8410 give the OIDs.
constexpr std::array<std::string_view, 3> ml_dsa_oids = {"2.16.840.1.101.3.4.3.17", "2.16.840.1.101.3.4.3.18",
                                                         "2.16.840.1.101.3.4.3.19"};
constexpr std::string_view ed25519_oid = "1.3.101.112";
constexpr size_t ed25519_key_size = 32;
constexpr size_t most_certificates = 64;  // of one key

Bytes encode_under(std::string_view oid, ByteView key) {
  const Algorithm algorithm{.oid = oid};
  return encode_public_key({&algorithm, key});
}

[[noreturn]] void refuse_key_type(std::optional<CK_KEY_TYPE> type) {
  if (type && *type >= CKK_VENDOR_DEFINED) {
    throw KeyError(fmt::format("its type is the vendor's own {:#x}; {}", *type, only_standard_mechanisms));
  }
  throw KeyError("it is neither an ML-DSA nor an Ed25519 key");
}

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

// Slots and handles do not outlast a session, so everything is found anew.
void TokenKey::reconnect() {
  session_.reopen(uri_.find_token());
  session_.log_in();
  find_private_key();
  if (public_half() != public_key_) throw KeyError("its URI now names another key");
  session_lost_ = false;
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
  if (type != ckk_ml_dsa && type != ckk_ec_edwards) refuse_key_type(type);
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
  return attached.empty() ? certified_key() : attached;
}

// A label counts only for a key without an id, since the certificates of a whole chain may share one.
Bytes TokenKey::certified_key() const {
  const CK_ATTRIBUTE_TYPE type = session_.bytes_of(private_key_, CKA_ID).empty() ? CKA_LABEL : CKA_ID;
  Bytes shared = session_.bytes_of(private_key_, type);
  std::vector<CK_OBJECT_HANDLE> objects;
  if (!shared.empty())
    objects = session_.find(CKO_CERTIFICATE, {{type, shared.data(), shared.size()}}, most_certificates);

  Bytes key;
  for (const CK_OBJECT_HANDLE object : objects) {
    const Bytes value = session_.bytes_of(object, CKA_VALUE);
    ByteView der = value;
    const std::optional<CertificateFields> certificate = take_certificate(der);
    if (!certificate) throw KeyError("its certificate on the token is not X.509");

    // One that was renewed holds the same key.
    const Bytes held(certificate->public_key_info.begin(), certificate->public_key_info.end());
    if (!key.empty() && key != held) throw KeyError("its certificates on the token hold different keys");
    key = held;
  }

  if (key.empty())
    throw KeyError("the token has no one public key with its id or its label, and no certificate for it");
  return key;
}

Bytes TokenKey::encode_public(CK_OBJECT_HANDLE object) const {
  const std::optional<CK_ULONG> type = session_.number_of(object, CKA_KEY_TYPE);
  if (type == ckk_ml_dsa) {
    const CK_ULONG set = session_.number_of(object, cka_parameter_set).value_or(0);
    if (set == 0 || set > ml_dsa_oids.size()) throw KeyError("its ML-DSA parameter set is unknown");
    return encode_under(ml_dsa_oids[set - 1], session_.bytes_of(object, CKA_VALUE));
  }
  if (type != ckk_ec_edwards) refuse_key_type(type);
  // Tokens differ on whether the point is bare or in an OCTET STRING. One of another size is Ed448's.
  const Bytes point = session_.bytes_of(object, CKA_EC_POINT);
  const bool wrapped = point.size() == ed25519_key_size + 2 && point[0] == 0x04 && point[1] == ed25519_key_size;
  if (!wrapped && point.size() != ed25519_key_size) refuse_key_type(type);
  return encode_under(ed25519_oid, ByteView(point).last(ed25519_key_size));
}

Bytes TokenKey::sign(ByteView message, ByteView context) {
  if (!is_ml_dsa_ && !context.empty()) throw RequestError("Ed25519 has no context");
  // Without a parameter, ML-DSA has an empty context and is hedged if the token can do that.
  SignAdditionalContext parameter{ckh_hedge_preferred, context.data(), context.size()};
  const CK_MECHANISM mechanism = context.empty() ? CK_MECHANISM{is_ml_dsa_ ? ckm_ml_dsa : ckm_eddsa, nullptr, 0}
                                                 : CK_MECHANISM{ckm_ml_dsa, &parameter, sizeof parameter};

  if (!session_lost_) {
    try {
      return session_.sign(private_key_, mechanism, message, always_authenticate_);
    } catch (const SessionLost&) {
      session_lost_ = true;
    }
  }
  concerning("its session was lost", [&] { reconnect(); });
  return session_.sign(private_key_, mechanism, message, always_authenticate_);
}

}  // namespace pqsign::pkcs11
