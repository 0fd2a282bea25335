#include "formats/envelopes/cms/types.h"

#include <string>

namespace pqsign::cms {

// libcrypto keeps an ASN1_SEQUENCE verbatim, under whichever tag it is told to expect.
#define VERBATIM_SET(type, field) \
  ASN1_EX_TYPE(ASN1_TFLG_IMPTAG | ASN1_TFLG_UNIVERSAL, V_ASN1_SET, type, field, ASN1_SEQUENCE)

// clang-format off
ASN1_SEQUENCE(EncapsulatedContent) = {
    ASN1_SIMPLE(EncapsulatedContent, type, ASN1_OBJECT),
    ASN1_EXP_OPT(EncapsulatedContent, content, ASN1_OCTET_STRING, 0),
} static_ASN1_SEQUENCE_END(EncapsulatedContent)

ASN1_SEQUENCE(SignedData) = {
    ASN1_EMBED(SignedData, version, INT32),
    VERBATIM_SET(SignedData, digest_algorithms),
    ASN1_SIMPLE(SignedData, encapsulated, EncapsulatedContent),
    ASN1_IMP_OPT(SignedData, certificates, ASN1_SEQUENCE, 0),
    ASN1_IMP_OPT(SignedData, revocation_lists, ASN1_SEQUENCE, 1),
    VERBATIM_SET(SignedData, signer_infos),
} static_ASN1_SEQUENCE_END(SignedData)

ASN1_SEQUENCE(ContentInfo) = {
    ASN1_SIMPLE(ContentInfo, type, ASN1_OBJECT),
    ASN1_EXP(ContentInfo, signed_data, SignedData, 0),
} ASN1_SEQUENCE_END(ContentInfo)

ASN1_SEQUENCE(SignerInfo) = {
    ASN1_EMBED(SignerInfo, version, INT32),
    ASN1_SIMPLE(SignerInfo, identifier, ASN1_ANY),
    ASN1_SIMPLE(SignerInfo, digest_algorithm, X509_ALGOR),
    ASN1_IMP_OPT(SignerInfo, signed_attributes, ASN1_SEQUENCE, 0),
    ASN1_SIMPLE(SignerInfo, signature_algorithm, X509_ALGOR),
    ASN1_SIMPLE(SignerInfo, signature, ASN1_OCTET_STRING),
    ASN1_IMP_OPT(SignerInfo, unsigned_attributes, ASN1_SEQUENCE, 1),
} static_ASN1_SEQUENCE_END(SignerInfo)

ASN1_SEQUENCE(AlgorithmProtection) = {
    ASN1_SIMPLE(AlgorithmProtection, digest_algorithm, X509_ALGOR),
    ASN1_IMP(AlgorithmProtection, signature_algorithm, X509_ALGOR, 1),
} ASN1_SEQUENCE_END(AlgorithmProtection)

ASN1_ITEM_TEMPLATE(SignerInfos) = ASN1_EX_TEMPLATE_TYPE(ASN1_TFLG_SET_OF, 0, SignerInfos, SignerInfo)
ASN1_ITEM_TEMPLATE_END(SignerInfos)

ASN1_ITEM_TEMPLATE(Attributes) = ASN1_EX_TEMPLATE_TYPE(ASN1_TFLG_SET_OF, 0, Attributes, X509_ATTRIBUTE)
ASN1_ITEM_TEMPLATE_END(Attributes)

IMPLEMENT_ASN1_FUNCTIONS(ContentInfo)
IMPLEMENT_ASN1_FUNCTIONS(SignerInfos)
IMPLEMENT_ASN1_FUNCTIONS(Attributes)
IMPLEMENT_ASN1_FUNCTIONS(AlgorithmProtection)

const ASN1_OBJECT* algorithm_protection_oid() {
  // It is never freed, since another thread may be using it while the process exits.
  static const ASN1_OBJECT* const oid = oid_from_dotted(std::string(algorithm_protection)).release();
  return oid;
}

std::string oid_of(const DigestAlgorithm& digest) {
  return "2.16.840.1.101.3.4.2." + std::to_string(digest.nist_number);
}
// clang-format on

}  // namespace pqsign::cms
