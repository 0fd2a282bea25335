// What certificates, requests and revocation lists have in common: a signed part, its signature, and a form in PEM.
#pragma once

#include "engine/core/scheme/algorithm.h"
#include "formats/certificates/der_reader.h"
#include "formats/keys/der_writer.h"
#include "formats/text/text_buffer.h"

namespace pqsign::pki {

struct ObjectKind {
  std::string_view noun;
  std::string_view label;  // in PEM
  std::string_view older_label;
};
inline constexpr ObjectKind certificate_kind{"certificate", "CERTIFICATE", "X509 CERTIFICATE"};
inline constexpr ObjectKind request_kind{"request", "CERTIFICATE REQUEST", "NEW CERTIFICATE REQUEST"};
inline constexpr ObjectKind revocation_list_kind{"revocation list", "X509 CRL", "X509 CRL"};
inline constexpr ObjectKind public_key_kind{"public key", "PUBLIC KEY", "PUBLIC KEY"};

struct SignedObject {
  ByteView signed_part;  // these two with their headers
  ByteView algorithm;
  ByteView signature;
};

// The result points into `der`. Throws Error.
SignedObject read_signed(ByteView der, const ObjectKind& kind);
void append_signed(TextBuffer& out, const SignedObject& object);

// Whether the algorithm is one with which pqsign signs these objects; and its AlgorithmIdentifier, as a key's and as
// a signature's.
bool signs_certificates(const Algorithm& algorithm);
Bytes algorithm_identifier(const Algorithm& algorithm);

void write_time(DerWriter& der, int64_t moment);

// An element of Extensions (RFC 5280, section 4.1). `oid` is the content of its OID.
struct Extension {
  ByteView oid;
  bool is_critical;
  ByteView value;
};
Extension take_extension(DerReader& extensions);

// The last arc of its OID, below 2.5.29.
enum class ExtensionId : uint8_t {
  SubjectKey = 14,
  KeyUsage = 15,
  Names = 17,
  BasicConstraints = 19,
  ListNumber = 20,
  Reason = 21,
  AuthorityKey = 35,
  ExtendedKeyUsage = 37,
};
bool is(const Extension& extension, ExtensionId id);
// Its value follows, and then end_extension().
DerWriter& begin_extension(DerWriter& der, ExtensionId id, bool is_critical = false);
inline void end_extension(DerWriter& der) { der.end().end(); }
void write_authority_key(DerWriter& der, ByteView key_identifier);

// As against PEM. Every one of these objects is too long for DER's short form of a length.
bool begins_as_der(ByteView file);

// Where in a file's text its objects lie: each PEM block or DER element, and whatever is left of a damaged one. Other
// text may stand between blocks. This decides nothing about what they are.
void find_objects(std::string_view text, std::vector<std::string_view>& objects);

// The same for a later part of a file, which is no DER however it begins.
void find_pem_objects(std::string_view text, std::vector<std::string_view>& objects);

// Where a text that goes on may be cut, so that its parts hold the same objects as the whole. npos if nowhere yet.
size_t after_first_block(std::string_view text);
size_t after_last_block(std::string_view text);

// For one thread. Its buffers are reused.
class PemCodec {
 public:
  // The DER of one object, which came in PEM or as it is. It lasts until the next call. Throws Error.
  ByteView decode(std::string_view text, const ObjectKind& kind);
  void append(TextBuffer& out, ByteView der, const ObjectKind& kind);

 private:
  bool decode_usual(std::string_view body);

  TextBuffer digits_;
  Bytes der_;
};

}  // namespace pqsign::pki
