// Requests for certificates (PKCS#10, RFC 2986), and the keys in them.
#pragma once

#include "formats/certificates/identity.h"
#include "formats/certificates/signed_object.h"
#include "formats/keys/keys.h"

namespace pqsign::pki {

// A SubjectPublicKeyInfo, and its parts.
struct KeyInfo {
  ByteView whole;
  ByteView algorithm;  // with its header
  ByteView key;
};
KeyInfo read_key_info(ByteView der);

// What someone asks for. Nothing else is ever read from a request.
struct Application {
  Identity identity;
  KeyInfo key;
  ByteView request;  // that it came in, if any
  SignedObject proof;
};

// Replaces what `application` held, which then points into `der`. It checks no signature. Throws Error.
void read_request(ByteView der, Application& application);

// The signed part of a request.
void write_request(DerWriter& der, const Identity& identity, PublicKeyView key);

// Tells which of a catalogue's algorithms a key has, without libcrypto.
class KeyAlgorithms {
 public:
  explicit KeyAlgorithms(Algorithms algorithms);

  // Null if it has none of them. Throws Error if it has one, and is damaged.
  const Algorithm* of(const KeyInfo& key) const;

 private:
  std::vector<std::pair<Bytes, const Algorithm*>> identifiers_;
};

// For any other key, which libcrypto checks: whether the request, if there is one, is signed by it. Throws Error unless
// it is a sound key of RSA or ECDSA.
bool check_classical(const Application& application);

}  // namespace pqsign::pki
