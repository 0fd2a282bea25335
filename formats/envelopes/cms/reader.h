// Reads CMS SignedData (RFC 5652), with the signatures of RFC 9882 and its like.
#pragma once

#include <optional>
#include <string>

#include "engine/core/base/memo.h"
#include "engine/core/hashes/digest.h"
#include "engine/core/scheme/algorithm.h"
#include "formats/stamps/stamp.h"
#include "formats/text/text_buffer.h"

namespace pqsign {

constexpr size_t largest_cms = size_t{64} << 20;  // with any content inside
constexpr size_t most_cms_signers = 16;
constexpr size_t most_cms_certificates = 64;
constexpr size_t largest_cms_part = size_t{1} << 20;  // all the signers' entries, or all the certificates

// What a signer's entry says. None of it has been verified.
struct CmsSigner {
  std::string algorithm;              // as a row names it, or else as libcrypto does
  std::optional<std::string> key_id;  // of the key in its certificate, if that is there
  Bytes identifier;                   // in DER, if it names its certificate by issuer and serial number
  Bytes certificate;                  // its own, if that is there
  Bytes signature;
  Bytes signed_attributes;               // as they were signed; empty if the signature is on the content itself
  Digest content_digest;                 // the one among those attributes
  std::string fault;                     // why its signature cannot count, whatever the key; or empty
  bool has_signing_time = false;         // as those of mail programs and OpenSSL have, and ours have not
  bool has_unsigned_attributes = false;  // such as a countersignature or a time stamp
  std::vector<Bytes> stamps;
};

struct CmsSignature {
  std::optional<Digest> content_inside;  // the SHA-512 of the content, unless that is detached
  size_t certificates = 0;
  Bytes joined_certificates;
  std::vector<CmsSigner> signers;
};

// Whether it begins as SignedData does, in BER, PEM or base64.
bool looks_like_cms(ByteView file);

// Throws Error if it is damaged, past a limit, or on content of another type than plain data. The files of a job mostly
// hold the same certificate, and `key_ids` spares hashing its key for each of them.
CmsSignature parse_cms(Algorithms algorithms, ByteView file, Memo& key_ids);
CmsSignature parse_cms(Algorithms algorithms, ByteView file);

// The file with a time stamp for each signer, in BER, PEM or base64 as it came. Throws Error.
TextBuffer stamp_cms(Algorithms algorithms, ByteView file, const StampSource& source);

// A signature on attributes is also a signature on a file that consists of them. This tells such a file by its size and
// its first 32 bytes.
bool could_be_signed_attributes(ByteView start, uint64_t size);

}  // namespace pqsign
