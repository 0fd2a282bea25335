// The ML-DSA or Ed25519 key pair that a URI names.
#pragma once

#include "engine/keys/pkcs11/session.h"
#include "formats/keys/helper_protocol.h"

namespace pqsign::pkcs11 {

// All of it throws Error and LoginError.
class TokenKey {
 public:
  explicit TokenKey(const helper::Greeting& greeting);

  // A SubjectPublicKeyInfo.
  const Bytes& public_key() const { return public_key_; }

  // If the session turns out to be lost, it tries once more in a new one.
  Bytes sign(ByteView message, ByteView context);

 private:
  void reconnect();
  void find_private_key();
  Bytes public_half() const;
  Bytes certified_key() const;
  Bytes encode_public(CK_OBJECT_HANDLE object) const;

  Uri uri_;
  Session session_;
  Bytes public_key_;
  CK_OBJECT_HANDLE private_key_ = CK_INVALID_HANDLE;
  bool is_ml_dsa_ = false;
  bool always_authenticate_ = false;
  bool session_lost_ = false;  // until a new one has found the same key
};

}  // namespace pqsign::pkcs11
