// OpenSSH's key files. Of its key types, pqsign has the post-quantum one. Every failure is an Error that quotes no key.
#pragma once

#include "formats/keys/keys.h"
#include "formats/keys/pem.h"

namespace pqsign {

inline constexpr std::string_view openssh_private_label = "OPENSSH PRIVATE KEY";

// OpenSSH's name for the algorithm. Empty if it has none.
std::string_view ssh_key_type(const Algorithm& algorithm);

// Null for a type that pqsign lacks.
const Algorithm* algorithm_of_ssh_type(Algorithms algorithms, std::string_view type);

// A key or a signature, as SSH writes it: the type, and then the bytes.
Bytes encode_ssh_blob(const Algorithm& algorithm, ByteView bytes);

// Whether a line that is no comment has a word like a key type, with base64 after it.
bool has_openssh_public_key(std::string_view text);

// They would be taken for the text between the blocks, and so be neither trusted nor revoked.
void refuse_openssh_keys_among_pem(std::string_view text);

// One on each line, as in NAME.pub. Blank lines and comments are passed over.
std::vector<KeyObject> read_openssh_public_keys(Algorithms algorithms, std::string_view text);

// From the bytes within the PEM block (OpenSSH's PROTOCOL.key).
KeyObject read_openssh_private_key(Algorithms algorithms, ByteView block);

// With its LF.
std::string openssh_public_line(PublicKeyView key);

}  // namespace pqsign
