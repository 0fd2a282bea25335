#include "formats/envelopes/cms/writer.h"

#include "formats/envelopes/cms/reader.h"
#include "formats/envelopes/cms/types.h"
#include "formats/keys/der_writer.h"
#include "formats/keys/keys.h"

namespace pqsign {
namespace cms {
namespace {

Bytes encoded_oid(std::string_view dotted) { return DerWriter().oid(dotted).bytes(); }

// With no parameters, not even NULL.
Bytes algorithm_identifier(std::string_view oid, DerTag tag = DerTag::Sequence) {
  return DerWriter().begin(tag).oid(oid).end().bytes();
}

Bytes attribute(ByteView name, ByteView value) {
  return DerWriter().begin(DerTag::Sequence).encoded(name).element(DerTag::Set, value).end().bytes();
}

Bytes set_of(std::span<const Certificate> certificates) {
  std::vector<ByteView> encodings;
  for (const Certificate& certificate : certificates) encodings.push_back(certificate.fields.whole);

  Bytes set = DerWriter().set_of(encodings, DerTag::Constructed0).bytes();
  if (certificates.size() <= most_cms_certificates && set.size() <= largest_cms_part) return set;
  throw InputError(fmt::format("it holds more than the limit of {} certificates, or of {} MiB", most_cms_certificates,
                               largest_cms_part >> 20));
}

CmsWriter::Signer signer_of(Algorithms algorithms, const CertificateFields& certificate, ByteView digest_algorithm) {
  const PublicKeyView key = decode_public_key(algorithms, certificate.public_key_info);

  DerWriter chosen;
  chosen.begin(DerTag::Sequence).encoded(digest_algorithm);
  chosen.encoded(algorithm_identifier(key.algorithm->oid, DerTag::Constructed1)).end();

  return {.identifier =
              DerWriter().element(DerTag::Sequence, joined(certificate.issuer, certificate.serial_number)).bytes(),
          .algorithm = algorithm_identifier(key.algorithm->oid),
          .protection = attribute(encoded_oid(algorithm_protection), chosen.view())};
}

}  // namespace
}  // namespace cms

// RFC 5652 gives the OIDs.
CmsWriter::CmsWriter(Algorithms algorithms, const CertificateFields& signer, std::span<const Certificate> certificates)
    : digest_algorithm_(cms::algorithm_identifier(cms::oid_of(digest()))),
      message_digest_oid_(cms::encoded_oid("1.2.840.113549.1.9.4")),
      data_oid_(cms::encoded_oid("1.2.840.113549.1.7.1")),
      signed_data_oid_(cms::encoded_oid("1.2.840.113549.1.7.2")) {
  content_type_ = cms::attribute(cms::encoded_oid("1.2.840.113549.1.9.3"), data_oid_);
  signer_ = cms::signer_of(algorithms, signer, digest_algorithm_);
  certificates_ = cms::set_of(certificates);
}

// There is no signing time: nothing vouches for it, and without it a deterministic signature can be made again.
Bytes CmsWriter::signed_attributes(const Signer& signer, const Digest& content) const {
  const Bytes message_digest =
      cms::attribute(message_digest_oid_, DerWriter().element(DerTag::OctetString, content.view()).view());
  return DerWriter().set_of(std::array<ByteView, 3>{content_type_, message_digest, signer.protection}).bytes();
}

Bytes CmsWriter::signer_info(const Signature& signature) const {
  DerWriter der;
  der.begin(DerTag::Sequence).small_integer(1).encoded(signature.signer->identifier).encoded(digest_algorithm_);
  der.encoded({&cms::stored_attributes_tag, 1}).encoded(signature.signed_attributes.subspan(1));
  return der.encoded(signature.signer->algorithm).element(DerTag::OctetString, signature.bytes).end().bytes();
}

Bytes CmsWriter::signed_data(std::span<const Signature> signatures) const {
  std::vector<Bytes> infos(signatures.size());
  std::ranges::transform(signatures, infos.begin(), [&](const Signature& each) { return signer_info(each); });

  DerWriter der;
  der.begin(DerTag::Sequence).encoded(signed_data_oid_).begin(DerTag::Constructed0).begin(DerTag::Sequence);
  der.small_integer(1).element(DerTag::Set, digest_algorithm_).element(DerTag::Sequence, data_oid_);
  der.encoded(certificates_).set_of(std::vector<ByteView>(infos.begin(), infos.end()));
  return der.end().end().end().bytes();
}

}  // namespace pqsign
