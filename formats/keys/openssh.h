// OpenSSH's public keys. Of its key types, pqsign reads the post-quantum one and Ed25519, and writes the first. Every
// failure is an Error that quotes no key.
#pragma once

#include "formats/keys/key_member.h"

namespace pqsign {

// The names of the post-quantum type: since OpenSSH 10.6, and in 10.4 and 10.5. Neither reads the other's.
inline constexpr std::array<std::string_view, 2> ssh_key_types = {"ssh-mldsa44-ed25519",
                                                                  "ssh-mldsa44-ed25519@openssh.com"};

// The name to write for a key: `asked`, or else the one in its own file, or else today's. Empty unless the algorithm is
// that of the post-quantum type.
std::string_view ssh_key_type(const Algorithm& algorithm, const KeyNames& names = {}, std::string_view asked = {});

// Null unless it is a name of the post-quantum type.
const Algorithm* algorithm_of_ssh_type(Algorithms algorithms, std::string_view type);

// The same, or of Ed25519.
const Algorithm* algorithm_of_ssh_key(Algorithms algorithms, std::string_view type);

// The unusable member for a key of any other type.
KeyMember ssh_key_of_other_type(KeyKind kind, std::string_view type);

// A key or a signature, as SSH writes it: the type, and then the bytes.
Bytes encode_ssh_blob(std::string_view type, ByteView bytes);

// The key under each name that OpenSSH has for its type, if any.
std::vector<Bytes> ssh_blobs_of(PublicKeyView key);

// As ssh-keygen -l prints it.
std::string ssh_fingerprint(std::string_view type, ByteView key);

// Whether a word like a key type comes first, with base64 after it.
bool begins_with_openssh_key(std::string_view text);

// Takes those two words.
KeyMember take_openssh_key(Algorithms algorithms, std::string_view& text);

// What the key comes to if principals or options stand before it.
KeyMember with_openssh_options(Algorithms algorithms, const KeyMember& key);

// With its LF. The last two are as for ssh_key_type().
std::string openssh_public_line(PublicKeyView key, const KeyNames& names, std::string_view asked);

}  // namespace pqsign
