#include "formats/envelopes/cms/reader.h"

#include "formats/envelopes/cms/stamps.h"
#include "formats/envelopes/cms/types.h"
#include "formats/keys/certificate.h"
#include "formats/keys/der.h"
#include "formats/keys/keys.h"
#include "formats/keys/oid.h"
#include "formats/keys/pem_blocks.h"
#include "formats/text/text.h"

namespace pqsign {
namespace cms {
namespace {

constexpr std::string_view what = "CMS signature";

// Those of RFC 9882 and RFC 9814.
const DigestAlgorithm* accepted_digest(const X509_ALGOR& named) {
  // It is never destroyed, since another thread may be using it while the process exits.
  static const auto& accepted = *new auto([] {
    std::vector<std::pair<const DigestAlgorithm*, OwnedOid>> all;
    for (const char* name :
         {"sha512", "shake256", "sha256", "sha384", "sha3_256", "sha3_384", "sha3_512", "shake128"}) {
      all.emplace_back(find_digest(name), oid_from_dotted(oid_of(*find_digest(name))));
    }
    return all;
  }());
  for (const auto& [digest, oid] : accepted) {
    if (OBJ_cmp(oid.get(), named.algorithm) == 0) return digest;
  }
  return nullptr;
}

bool begins_as_signed_data(ByteView ber) {
  constexpr auto oid = std::to_array<uint8_t>({0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x07, 0x02});
  DerElement outer = take_der_element(ber);
  return outer.tag == DerTag::Sequence &&
         std::ranges::equal(take_content(outer.content, DerTag::Oid).value_or(ByteView()), oid);
}

// Empty if the file does not begin with a block of either.
std::string_view pem_label_of(ByteView file) {
  return begins_with_pem_block(as_text(file), "CMS")     ? "CMS"
         : begins_with_pem_block(as_text(file), "PKCS7") ? "PKCS7"
                                                         : "";
}

// The BER that a text holds. Throws Error.
SecretBytes ber_in_text(ByteView file) {
  if (const std::string_view label = pem_label_of(file); !label.empty())
    return only_pem_block(as_text(file), label, what);
  SecretBytes ber;
  if (!from_loose_base64(as_text(file), ber)) damaged(what);
  return ber;
}

ByteView within_limit(const Verbatim* part, std::string_view name) {
  if (content_of(part).size() <= largest_cms_part) return content_of(part);
  throw InputError(fmt::format("the {}'s {} are larger than the limit of {} MiB", what, name, largest_cms_part >> 20));
}

std::vector<CertificateFields> certificates_of(const SignedData& data) {
  std::vector<CertificateFields> certificates;
  if (data.certificates == nullptr) return certificates;
  ByteView list = within_limit(data.certificates, "certificates");
  for (ByteView rest = take_der_element(list).content; !rest.empty();) {
    if (const auto certificate = take_certificate(rest)) certificates.push_back(*certificate);
  }
  if (certificates.size() <= most_cms_certificates) return certificates;
  throw InputError(fmt::format("the {} has more than the limit of {} certificates", what, most_cms_certificates));
}

// Section 5.3: a signer names its certificate by issuer and serial number, or by subject key identifier.
bool is_named(const CertificateFields& certificate, const ASN1_TYPE& identifier) {
  if (identifier.type != V_ASN1_SEQUENCE && identifier.type != V_ASN1_OTHER) return false;
  ByteView der = content_of(identifier.value.asn1_string);
  const DerElement name = take_der_element(der);
  if (name.tag == DerTag::Sequence) {
    return std::ranges::equal(name.content, joined(certificate.issuer, certificate.serial_number));
  }
  return !name.content.empty() && std::ranges::equal(name.content, certificate.subject_key_identifier());
}

// Null if there is no such attribute. Throws Error unless it is there once, with one value, of that type.
const ASN1_TYPE* only_value(const Attributes* attributes, const ASN1_OBJECT* name, int type) {
  const int index = X509at_get_attr_by_OBJ(attributes, name, -1);
  if (index < 0) return nullptr;
  auto* attribute = const_cast<X509_ATTRIBUTE*>(X509at_get_attr(attributes, index));
  if (X509at_get_attr_by_OBJ(attributes, name, index) >= 0 || X509_ATTRIBUTE_count(attribute) != 1 ||
      X509_ATTRIBUTE_get0_type(attribute, 0)->type != type) {
    throw InputError(fmt::format("the signed attribute {} is repeated or malformed", oid_name(name)));
  }
  return X509_ATTRIBUTE_get0_type(attribute, 0);
}

void check_protected_algorithms(const Attributes* attributes, const SignerInfo& info) {
  const ASN1_TYPE* value = only_value(attributes, algorithm_protection_oid(), V_ASN1_SEQUENCE);
  if (value == nullptr) return;
  const Owned<AlgorithmProtection, AlgorithmProtection_free> chosen(
      parse_whole(d2i_AlgorithmProtection, AlgorithmProtection_free, content_of(value->value.sequence), what));
  if (OBJ_cmp(chosen->digest_algorithm->algorithm, info.digest_algorithm->algorithm) != 0 ||
      OBJ_cmp(chosen->signature_algorithm->algorithm, info.signature_algorithm->algorithm) != 0) {
    throw InputError("the signer's algorithms are not those that it signed");
  }
}

void read_signed_attributes(const SignerInfo& info, CmsSigner& signer) {
  append(signer.signed_attributes, content_of(info.signed_attributes));
  signer.signed_attributes.front() = signed_attributes_tag;
  const Owned<Attributes, Attributes_free> attributes(
      parse_whole(d2i_Attributes, Attributes_free, signer.signed_attributes, what));
  const ASN1_TYPE* type = only_value(attributes.get(), OBJ_nid2obj(NID_pkcs9_contentType), V_ASN1_OBJECT);
  if (type == nullptr || OBJ_obj2nid(type->value.object) != NID_pkcs7_data) {
    throw InputError("the signed attributes do not say that the content is plain data");
  }
  const DigestAlgorithm* algorithm = accepted_digest(*info.digest_algorithm);
  if (algorithm == nullptr) {
    throw InputError(
        fmt::format("the signer's digest is {}, which is not accepted", oid_name(info.digest_algorithm->algorithm)));
  }
  const ASN1_TYPE* digest = only_value(attributes.get(), OBJ_nid2obj(NID_pkcs9_messageDigest), V_ASN1_OCTET_STRING);
  if (digest == nullptr || content_of(digest->value.octet_string).size() != algorithm->size) {
    throw InputError(fmt::format("the signed attributes hold no {} digest", algorithm->name));
  }
  check_protected_algorithms(attributes.get(), info);
  signer.has_signing_time = X509at_get_attr_by_NID(attributes.get(), NID_pkcs9_signingTime, -1) >= 0;
  signer.content_digest.algorithm = algorithm;
  std::ranges::copy(content_of(digest->value.octet_string), signer.content_digest.bytes.begin());
}

std::string id_of_key(Algorithms algorithms, ByteView public_key_info, Memo& key_ids) {
  if (Bytes known; key_ids.append_to(known, public_key_info)) return std::string(as_text(known));
  std::string id = key_id(decode_public_key(algorithms, public_key_info));
  key_ids.keep(public_key_info, as_bytes(id));
  return id;
}

// A fault in one signer's entry leaves the others as good as they are.
CmsSigner read_signer(Algorithms algorithms, const SignerInfo& info, std::span<const CertificateFields> certificates,
                      Memo& key_ids) {
  const ASN1_OBJECT* oid = info.signature_algorithm->algorithm;
  const Algorithm* algorithm = find_algorithm_by_oid(algorithms, dotted_oid(oid));
  CmsSigner signer{algorithm != nullptr ? std::string(algorithm->name) : oid_name(oid)};
  if (info.identifier->type == V_ASN1_SEQUENCE) append(signer.identifier, content_of(info.identifier->value.sequence));
  append(signer.signature, content_of(info.signature));
  signer.has_unsigned_attributes = info.unsigned_attributes != nullptr;
  signer.stamps = stamps_of(info);
  try {
    if (algorithm == nullptr)
      throw InputError("the signer's algorithm is " + signer.algorithm + ", which pqsign lacks");
    const auto own =
        std::ranges::find_if(certificates, [&](const auto& each) { return is_named(each, *info.identifier); });
    if (own != certificates.end()) {
      signer.key_id = id_of_key(algorithms, own->public_key_info, key_ids);
      append(signer.certificate, own->whole);
    }
    if (info.signature_algorithm->parameter != nullptr) throw InputError("the signer's algorithm has parameters");
    if (info.signed_attributes != nullptr) read_signed_attributes(info, signer);
  } catch (const Error& error) {
    signer.fault = error.what();
  }
  return signer;
}

CmsSignature parse_ber(Algorithms algorithms, ByteView ber, Memo& key_ids) {
  if (!begins_as_signed_data(ber)) damaged(what);
  const uint8_t* end = ber.data();
  const Owned<ContentInfo, ContentInfo_free> whole(d2i_ContentInfo(nullptr, &end, std::ssize(ber)));
  if (!whole || !is_blank(as_text(ber.subspan(end - ber.data())))) damaged(what);
  const SignedData& data = *whole->signed_data;
  if (OBJ_obj2nid(data.encapsulated->type) != NID_pkcs7_data) {
    throw InputError(fmt::format("the {} is on {}, not on plain data", what, oid_name(data.encapsulated->type)));
  }
  const Owned<SignerInfos, SignerInfos_free> infos(
      parse_whole(d2i_SignerInfos, SignerInfos_free, within_limit(data.signer_infos, "signers"), what));
  const int count = sk_SignerInfo_num(infos.get());
  if (count > static_cast<int>(most_cms_signers)) {
    throw InputError(fmt::format("the {} has more than the limit of {} signers", what, most_cms_signers));
  }

  const std::vector<CertificateFields> certificates = certificates_of(data);
  CmsSignature signature{.certificates = certificates.size()};
  for (const CertificateFields& each : certificates) append(signature.joined_certificates, each.whole);
  if (const ASN1_OCTET_STRING* content = data.encapsulated->content) {
    signature.content_inside = Hasher().digest(*find_digest("sha512"), content_of(content));
  }
  for (int i = 0; i < count; ++i) {
    signature.signers.push_back(read_signer(algorithms, *sk_SignerInfo_value(infos.get(), i), certificates, key_ids));
  }
  return signature;
}

}  // namespace
}  // namespace cms

bool looks_like_cms(ByteView file) {
  if (cms::begins_as_signed_data(file) || !cms::pem_label_of(file).empty()) return true;
  SecretBytes ber;
  return from_loose_base64(trimmed(as_text(file)).substr(0, 32), ber) && cms::begins_as_signed_data(ber);
}

CmsSignature parse_cms(Algorithms algorithms, ByteView file, Memo& key_ids) {
  if (file.size() > largest_cms) {
    throw InputError(fmt::format("the {} is larger than the limit of {} MiB", cms::what, largest_cms >> 20));
  }
  if (cms::begins_as_signed_data(file)) return cms::parse_ber(algorithms, file, key_ids);
  return cms::parse_ber(algorithms, cms::ber_in_text(file), key_ids);
}

CmsSignature parse_cms(Algorithms algorithms, ByteView file) {
  Memo key_ids;
  return parse_cms(algorithms, file, key_ids);
}

TextBuffer stamp_cms(Algorithms algorithms, ByteView file, const StampSource& source) {
  parse_cms(algorithms, file);
  const bool is_binary = cms::begins_as_signed_data(file);
  const Bytes stamped = is_binary ? cms::with_stamps(file, source) : cms::with_stamps(cms::ber_in_text(file), source);
  parse_cms(algorithms, stamped);  // it must still be within the limits

  TextBuffer text;
  if (is_binary) {
    text += as_text(stamped);
  } else if (const std::string_view label = cms::pem_label_of(file); !label.empty()) {
    SecretBytes block;
    append_pem_block(block, label, stamped);
    text += as_text(block);
  } else {
    append_base64(text, stamped);
    text += "\n";
  }
  return text;
}

bool could_be_signed_attributes(ByteView start, uint64_t size) {
  const uint8_t* first = start.data();
  DerElement set = take_der_element(start);
  if (set.tag != DerTag::Set) return false;
  const bool fills_the_file = set.stated_size == size - (set.content.data() - first);
  DerElement attribute = take_der_element(set.content);
  return fills_the_file && attribute.tag == DerTag::Sequence && take_der_element(attribute.content).tag == DerTag::Oid;
}

}  // namespace pqsign
