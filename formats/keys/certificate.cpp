#include "formats/keys/certificate.h"

#include <openssl/x509v3.h>

#include "engine/core/base/owned.h"
#include "formats/keys/der.h"

namespace pqsign {
namespace {

// With its header. Empty, and nothing is taken, unless the next element has this tag.
ByteView take_whole(ByteView& der, DerTag tag) {
  const ByteView before = der;
  take_content(der, tag);
  return before.first(before.size() - der.size());
}

void free_extensions(X509_EXTENSIONS* extensions) { sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free); }

}  // namespace

Bytes CertificateFields::subject_key_identifier() const {
  const uint8_t* start = extensions.data();
  if (extensions.empty()) return {};
  const Owned<X509_EXTENSIONS, free_extensions> all(d2i_X509_EXTENSIONS(nullptr, &start, std::ssize(extensions)));
  const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> identifier(
      static_cast<ASN1_OCTET_STRING*>(X509V3_get_d2i(all.get(), NID_subject_key_identifier, nullptr, nullptr)));
  const ByteView bytes = identifier ? content_of(identifier.get()) : ByteView();
  return {bytes.begin(), bytes.end()};
}

// RFC 5280, section 4.1.
std::optional<CertificateFields> take_certificate(ByteView& der) {
  const ByteView before = der;
  DerElement certificate = take_der_element(der);
  if (!certificate.whole) der = {};
  if (!certificate.whole || certificate.tag != DerTag::Sequence) return std::nullopt;
  CertificateFields fields{before.first(before.size() - der.size())};
  ByteView rest = take_content(certificate.content, DerTag::Sequence).value_or(ByteView());
  take_whole(rest, DerTag::Constructed0);  // version
  fields.serial_number = take_whole(rest, DerTag::Integer);
  take_whole(rest, DerTag::Sequence);  // signature
  fields.issuer = take_whole(rest, DerTag::Sequence);
  take_whole(rest, DerTag::Sequence);  // validity
  take_whole(rest, DerTag::Sequence);  // subject
  fields.public_key_info = take_whole(rest, DerTag::Sequence);
  take_whole(rest, DerTag::Context1);  // the two unique identifiers
  take_whole(rest, DerTag::Context2);
  fields.extensions = take_content(rest, DerTag::Constructed3).value_or(ByteView());
  if (fields.serial_number.empty() || fields.public_key_info.empty()) return std::nullopt;
  return fields;
}

}  // namespace pqsign
