// The signature files of ssh-keygen -Y sign (OpenSSH's PROTOCOL.sshsig).
#pragma once

#include <string>

#include "engine/core/hashes/digest.h"
#include "formats/keys/keys.h"

namespace pqsign {

constexpr size_t largest_ssh_signature = size_t{64} << 10;
constexpr size_t longest_ssh_namespace = 1024;

// What the file says. None of it has been verified.
struct SshSignature {
  std::string key_type;
  const Algorithm* algorithm = nullptr;  // null for a type that pqsign lacks, and then the next three are empty
  Bytes public_key;
  std::string key_id;
  Bytes signature;
  std::string name_space;
  const DigestAlgorithm* digest = nullptr;
};

bool looks_like_ssh_signature(ByteView file);

// Throws Error.
SshSignature parse_ssh_signature(Algorithms algorithms, ByteView file);

// What the key signs, for a file with that digest, which is SHA-256 or SHA-512.
Bytes ssh_signed_data(std::string_view name_space, const Digest& content);

// The whole file.
SecretBytes write_ssh_signature(std::string_view key_type, ByteView key, std::string_view name_space,
                                const DigestAlgorithm& digest, ByteView signature);

}  // namespace pqsign
