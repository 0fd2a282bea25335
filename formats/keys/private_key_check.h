// Tells whether a file holds a private key, so that no output replaces or repeats one.
#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign {

// So much of a file's start is enough to judge it by.
constexpr size_t private_key_search_size = size_t{1} << 20;

// No shorter text holds one.
constexpr size_t shortest_private_key = 60;

// True for a key of any algorithm, whether or not pqsign could use it, and even if it is encrypted, commented out or
// cut short: in PEM or DER (PKCS#8, PKCS#1, SEC 1, PKCS#12), in base64 or hex, as a JWK, as OpenSSL prints one, or in
// the form of OpenSSH, PuTTY, OpenPGP, age, minisign or signify. A key's bare bytes cannot be told from any others.
bool holds_private_key(ByteView start_of_file);

// The same for a short value, where a key in base64 or hex may also stand among other words: in a data URI, after
// NAME=, or in JSON that was saved as a string.
bool quotes_private_key(std::string_view text);

// For the name of a field, in any style: private_key, devicePrivateKey or SECRET-KEY.
bool names_private_key(std::string_view field);

}  // namespace pqsign
