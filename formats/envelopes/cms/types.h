// The structures of RFC 5652, for libcrypto to parse.
//
// Its own CMS types decode every certificate's key as they are parsed, and know none of ours.
#pragma once

#include <openssl/asn1t.h>
#include <openssl/x509.h>

#include "engine/core/hashes/digest.h"
#include "formats/keys/oid.h"

namespace pqsign::cms {

// An element that is kept as it was written, with its header. So a signature covers the very bytes that were received,
// and a list's size is known before its elements take any memory.
using Verbatim = ASN1_STRING;

struct EncapsulatedContent {
  ASN1_OBJECT* type;
  ASN1_OCTET_STRING* content;  // null if it is detached
};

struct SignedData {
  int32_t version;
  Verbatim* digest_algorithms;
  EncapsulatedContent* encapsulated;
  Verbatim* certificates;  // these two may be null
  Verbatim* revocation_lists;
  Verbatim* signer_infos;
};

struct ContentInfo {
  ASN1_OBJECT* type;
  SignedData* signed_data;
};

struct SignerInfo {
  int32_t version;
  ASN1_TYPE* identifier;
  X509_ALGOR* digest_algorithm;
  Verbatim* signed_attributes;  // may be null
  X509_ALGOR* signature_algorithm;
  ASN1_OCTET_STRING* signature;
  Verbatim* unsigned_attributes;  // may be null
};

// RFC 6211: an attribute that puts the signer's choice of algorithms under the signature.
struct AlgorithmProtection {
  X509_ALGOR* digest_algorithm;
  X509_ALGOR* signature_algorithm;
};
inline constexpr std::string_view algorithm_protection = "1.2.840.113549.1.9.52";
const ASN1_OBJECT* algorithm_protection_oid();

DEFINE_STACK_OF(SignerInfo)
using SignerInfos = STACK_OF(SignerInfo);
using Attributes = STACK_OF(X509_ATTRIBUTE);

DECLARE_ASN1_FUNCTIONS(ContentInfo)
DECLARE_ASN1_FUNCTIONS(SignerInfos)
DECLARE_ASN1_FUNCTIONS(Attributes)
DECLARE_ASN1_FUNCTIONS(AlgorithmProtection)

// Signed attributes are stored under one tag and signed under another (section 5.4).
constexpr uint8_t stored_attributes_tag = V_ASN1_CONTEXT_SPECIFIC | V_ASN1_CONSTRUCTED;
constexpr uint8_t signed_attributes_tag = V_ASN1_SET | V_ASN1_CONSTRUCTED;

std::string oid_of(const DigestAlgorithm& digest);

}  // namespace pqsign::cms
