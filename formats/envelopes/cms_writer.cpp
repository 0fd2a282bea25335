#include "formats/envelopes/cms_writer.h"

#include <set>

#include "formats/envelopes/cms.h"
#include "formats/envelopes/cms_types.h"
#include "formats/keys/certificate.h"
#include "formats/keys/der.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"

namespace pqsign {
namespace cms {
namespace {

// Nothing else makes these calls fail.
void require_memory(bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
}

template <class T>
T* allocated(T* object) {
  require_memory(object != nullptr);
  return object;
}

// With no parameters, not even NULL.
void set_algorithm(X509_ALGOR* field, const ASN1_OBJECT* oid) {
  require_memory(X509_ALGOR_set0(field, allocated(OBJ_dup(oid)), V_ASN1_UNDEF, nullptr) == 1);
}

void set_bytes(ASN1_STRING*& field, ByteView bytes) {
  if (field == nullptr) field = allocated(ASN1_STRING_new());
  require_memory(ASN1_STRING_set(field, bytes.data(), static_cast<int>(bytes.size())) == 1);
}

// A size of -1 says that the value is no string of bytes.
void add_attribute(Attributes* attributes, const ASN1_OBJECT* name, int type, const void* value, ptrdiff_t size) {
  Owned<X509_ATTRIBUTE, X509_ATTRIBUTE_free> attribute(
      allocated(X509_ATTRIBUTE_create_by_OBJ(nullptr, name, type, value, static_cast<int>(size))));
  require_memory(sk_X509_ATTRIBUTE_push(attributes, attribute.get()) > 0);
  std::ignore = attribute.release();
}

Bytes der_element(DerTag tag, ByteView content) { return joined(der_header(tag, content.size()).view(), content); }

std::vector<CertificateFields> certificates_among(std::span<const KeyObject> objects) {
  std::vector<CertificateFields> certificates;
  for (const KeyObject& object : objects) {
    if (object.kind != KeyKind::Certificate) continue;
    ByteView der = object.der;
    const std::optional<CertificateFields> certificate = take_certificate(der);
    if (!certificate) damaged("certificate");
    certificates.push_back(*certificate);
  }
  if (certificates.empty())
    throw KeyError("it holds a key, but no certificate",
                   "give {--cert} the key's certificate, then any chain; openssl req -x509 makes one");
  return certificates;
}

// DER wants the elements of a set in the order of their encodings.
Bytes set_of(const std::vector<CertificateFields>& certificates) {
  std::set<std::string_view> encodings;
  for (const CertificateFields& certificate : certificates) encodings.insert(as_text(certificate.whole));
  Bytes content;
  for (const std::string_view encoding : encodings) append(content, as_bytes(encoding));
  if (certificates.size() > most_cms_certificates || content.size() > largest_cms_part - longest_der_header) {
    throw InputError(fmt::format("it holds more than the limit of {} certificates, or of {} MiB", most_cms_certificates,
                                 largest_cms_part >> 20));
  }
  return der_element(DerTag::Constructed0, content);
}

}  // namespace
}  // namespace cms

CmsWriter::CmsWriter(Algorithms algorithms, SecretBytes certificate_file) {
  using namespace cms;
  const std::vector<KeyObject> objects = read_key_objects(algorithms, std::move(certificate_file));
  const std::vector<CertificateFields> certificates = certificates_among(objects);
  const CertificateFields& own = certificates.front();
  const PublicKeyView key = decode_public_key(algorithms, own.public_key_info);
  key_id_ = pqsign::key_id(key);
  digest_oid_ = oid_of(digest());
  signature_oid_ = oid_from_dotted(std::string(key.algorithm->oid));

  const Owned<AlgorithmProtection, AlgorithmProtection_free> chosen(allocated(AlgorithmProtection_new()));
  set_algorithm(chosen->digest_algorithm, digest_oid_.get());
  set_algorithm(chosen->signature_algorithm, signature_oid_.get());
  protection_ = to_der<Bytes>(i2d_AlgorithmProtection, chosen.get());
  digest_algorithms_ = der_element(DerTag::Set, to_der<Bytes>(i2d_X509_ALGOR, chosen->digest_algorithm));
  identifier_ = der_element(DerTag::Sequence, joined(own.issuer, own.serial_number));
  certificates_ = set_of(certificates);
}

// There is no signing time: nothing vouches for it, and without it a deterministic signature can be made again.
Bytes CmsWriter::signed_attributes(const Digest& content) const {
  using namespace cms;
  const Owned<Attributes, Attributes_free> attributes(allocated(Attributes_new()));
  add_attribute(attributes.get(), OBJ_nid2obj(NID_pkcs9_contentType), V_ASN1_OBJECT, OBJ_nid2obj(NID_pkcs7_data), -1);
  add_attribute(attributes.get(), OBJ_nid2obj(NID_pkcs9_messageDigest), V_ASN1_OCTET_STRING, content.view().data(),
                std::ssize(content.view()));
  add_attribute(attributes.get(), algorithm_protection_oid(), V_ASN1_SEQUENCE, protection_.data(),
                std::ssize(protection_));
  return to_der<Bytes>(i2d_Attributes, attributes.get());
}

Bytes CmsWriter::signer_infos(ByteView signed_attributes, ByteView signature) const {
  using namespace cms;
  const Owned<SignerInfo, SignerInfo_free> info(allocated(SignerInfo_new()));
  info->version = 1;
  ASN1_TYPE_set(info->identifier, V_ASN1_SEQUENCE, allocated(ASN1_STRING_new()));
  set_bytes(info->identifier->value.sequence, identifier_);
  set_algorithm(info->digest_algorithm, digest_oid_.get());
  set_bytes(info->signed_attributes, joined({&stored_attributes_tag, 1}, signed_attributes.subspan(1)));
  set_algorithm(info->signature_algorithm, signature_oid_.get());
  set_bytes(info->signature, signature);
  return der_element(DerTag::Set, to_der<Bytes>(i2d_SignerInfo, info.get()));
}

Bytes CmsWriter::signed_data(ByteView signed_attributes, ByteView signature) const {
  using namespace cms;
  const Owned<ContentInfo, ContentInfo_free> whole(allocated(ContentInfo_new()));
  whole->type = OBJ_nid2obj(NID_pkcs7_signed);
  SignedData& data = *whole->signed_data;
  data.version = 1;
  set_bytes(data.digest_algorithms, digest_algorithms_);
  data.encapsulated->type = OBJ_nid2obj(NID_pkcs7_data);
  set_bytes(data.certificates, certificates_);
  set_bytes(data.signer_infos, signer_infos(signed_attributes, signature));
  return to_der<Bytes>(i2d_ContentInfo, whole.get());
}

}  // namespace pqsign
