// The DER objects in a key file, however the file was saved.
#pragma once

#include <string>
#include <string_view>

#include "formats/keys/keys.h"

namespace pqsign {

enum class KeyKind { Private, Encrypted, Public, Certificate };

struct KeyObject {
  KeyKind kind;
  SecretBytes der;
};

// Reads DER, PEM, OpenSSH's files or JWKs, alone or wrapped in base64. PEM may have lost its line breaks, or have them
// written as "\n". Throws an Error that says what the file is if it holds no key; no message quotes the file.
std::vector<KeyObject> read_key_objects(Algorithms algorithms, SecretBytes file);

KeyObject public_key_object(PublicKeyView key);

void append_pem(SecretBytes& out, KeyKind kind, ByteView der);

}  // namespace pqsign
