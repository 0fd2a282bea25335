#include "formats/certificates/certificate_writer.h"

#include <openssl/sha.h>

#include "engine/core/base/random.h"

namespace pqsign::pki {
namespace {

// Sections 4.2.1.9 and 4.2.1.3. DER leaves out the bits after the last that is set.
void write_powers(DerWriter& der, const CertificateWriter::Settings& settings) {
  const bool is_ca = settings.purposes.contains(Purpose::Ca);
  begin_extension(der, ExtensionId::BasicConstraints, true).begin(DerTag::Sequence);
  if (is_ca) der.element(DerTag::Boolean, std::array<uint8_t, 1>{0xff});
  if (is_ca && !settings.may_have_authorities_below) der.small_integer(0);
  end_extension(der.end());

  constexpr uint8_t signs_messages = 0x80;
  constexpr uint8_t signs_certificates_and_lists = 0x06;
  const auto usage = static_cast<uint8_t>((is_ca ? signs_certificates_and_lists : 0) |
                                          (!is_ca || settings.purposes.size() > 1 ? signs_messages : 0));
  begin_extension(der, ExtensionId::KeyUsage, true);
  end_extension(der.element(DerTag::BitString, std::array{static_cast<uint8_t>(std::countr_zero(usage)), usage}));
}

// Section 4.2.1.12.
void write_purposes(DerWriter& der, const Purposes& purposes) {
  if (purposes == Purposes{Purpose::Ca}) return;
  begin_extension(der, ExtensionId::ExtendedKeyUsage).begin(DerTag::Sequence);
  if (purposes.contains(Purpose::Server)) der.oid("1.3.6.1.5.5.7.3.1");
  if (purposes.contains(Purpose::Client)) der.oid("1.3.6.1.5.5.7.3.2");
  if (purposes.contains(Purpose::CodeSigning)) der.oid("1.3.6.1.5.5.7.3.3");
  end_extension(der.end());
}

}  // namespace

// Each is positive, and as long as every other.
void draw_serials(ByteSpan serials) {
  fill_random(serials);
  for (size_t at = 0; at < serials.size(); at += serial_size) serials[at] = (serials[at] & 0x3f) | 0x40;
}

Bytes key_identifier(ByteView key) {
  Bytes identifier(key_identifier_size);
  if (SHA1(key.data(), key.size(), identifier.data()) == nullptr) throw SystemError("libcrypto has no SHA-1");
  return identifier;
}

CertificateWriter::CertificateWriter(const Settings& settings)
    : algorithm_(algorithm_identifier(settings.algorithm)), issuer_(settings.issuer.begin(), settings.issuer.end()) {
  DerWriter der;
  write_powers(der, settings);
  write_purposes(der, settings.purposes);
  write_authority_key(der, settings.issuer_key_identifier);
  begin_extension(der, ExtensionId::SubjectKey).element(DerTag::OctetString, Bytes(key_identifier_size));
  end_extension(der);
  common_extensions_ = der.bytes();
}

void CertificateWriter::set_validity(const Validity& validity) {
  validity_.clear();
  write_time(validity_.begin(DerTag::Sequence), validity.not_before);
  write_time(validity_, validity.not_after);
  validity_.end();
}

size_t CertificateWriter::append(TextBuffer& out, ByteView serial, const Identity& identity, ByteView key_info) {
  constexpr auto version_3 = std::to_array<uint8_t>({0xa0, 3, 2, 1, 2});
  subject_.clear();
  identity.write_subject(subject_);
  extensions_.clear();
  identity.write_names(extensions_.begin(DerTag::Constructed3).begin(DerTag::Sequence));
  extensions_.encoded(common_extensions_).end().end();

  const auto serial_header = der_header(DerTag::Integer, serial.size());
  const std::array<ByteView, 9> fields = {version_3,        serial_header.view(), serial,   algorithm_,        issuer_,
                                          validity_.view(), subject_.view(),      key_info, extensions_.view()};
  size_t size = 0;
  for (const ByteView field : fields) size += field.size();
  out += as_text(der_header(DerTag::Sequence, size).view());
  for (const ByteView field : fields) out += as_text(field);
  return out.size() - extensions_.view().size();
}

}  // namespace pqsign::pki
