#include "formats/keys/certificate.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>

#include "engine/core/base/owned.h"
#include "formats/keys/der.h"

namespace pqsign {
namespace x509 {
namespace {

void free_extensions(X509_EXTENSIONS* extensions) { sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free); }

template <class T, void (*Free)(T*)>
struct Extension {
  Owned<T, Free> value;
  bool is_damaged = false;  // or repeated
};

template <class T, void (*Free)(T*)>
Extension<T, Free> extension_of(const CertificateFields& fields, int name) {
  if (fields.extensions.empty()) return {};
  const uint8_t* start = fields.extensions.data();
  const Owned<X509_EXTENSIONS, free_extensions> all(
      d2i_X509_EXTENSIONS(nullptr, &start, std::ssize(fields.extensions)));

  constexpr int absent = -1;
  int found = absent;
  Extension<T, Free> extension{Owned<T, Free>(static_cast<T*>(X509V3_get_d2i(all.get(), name, &found, nullptr)))};
  extension.is_damaged = !all || (!extension.value && found != absent);
  if (extension.is_damaged) ERR_clear_error();
  return extension;
}

Bytes bytes_of(const ASN1_OCTET_STRING* string) {
  const ByteView bytes = string != nullptr ? content_of(string) : ByteView();
  return {bytes.begin(), bytes.end()};
}

Validity validity_of(const CertificateFields& fields) {
  ByteView whole = fields.validity;
  ByteView times = take_content(whole, DerTag::Sequence).value_or(ByteView());
  const std::optional<int64_t> not_before = take_time(times);
  const std::optional<int64_t> not_after = take_time(times);
  if (!not_before || !not_after) damaged("certificate");
  return {*not_before, *not_after};
}

// Section 4.2.1.3. Without the extension, the key may do anything.
KeyPurposes key_usage_of(const CertificateFields& fields) {
  const auto usage = extension_of<ASN1_BIT_STRING, ASN1_BIT_STRING_free>(fields, NID_key_usage);
  if (usage.is_damaged) damaged("certificate");
  if (!usage.value) return {};

  enum Bit { DigitalSignature, NonRepudiation, KeyEncipherment };
  const auto has = [&](Bit bit) { return ASN1_BIT_STRING_get_bit(usage.value.get(), bit) == 1; };
  const bool signs = has(DigitalSignature) || has(NonRepudiation);
  return {signs, signs, has(KeyEncipherment), "the certificate's key usage"};
}

// A trust store lists a certificate that it distrusts in this way too.
bool rejects_signing(ByteView trust_settings) {
  std::optional<ByteView> settings = take_content(trust_settings, DerTag::Sequence);
  if (!settings || !trust_settings.empty()) damaged("certificate");
  take_content(*settings, DerTag::Sequence);  // the uses that are trusted

  ByteView rejected = take_content(*settings, DerTag::Constructed0).value_or(ByteView());
  while (const std::optional<ByteView> use = take_content(rejected, DerTag::Oid)) {
    for (const int name : {NID_code_sign, NID_anyExtendedKeyUsage}) {
      const ASN1_OBJECT* oid = OBJ_nid2obj(name);
      if (std::ranges::equal(*use, ByteView(OBJ_get0_data(oid), OBJ_length(oid)))) return true;
    }
  }
  return false;
}

// For each certificate, the others that issued it. Key identifiers tell apart the keys that have had one name.
std::vector<std::vector<size_t>> issuers_of(std::span<const Certificate> certificates, const HasSigned& has_signed) {
  std::map<std::string_view, std::vector<size_t>> by_subject;
  std::vector<Bytes> identifiers(certificates.size());
  for (size_t i = 0; i < certificates.size(); ++i) {
    by_subject[as_text(certificates[i].fields.subject)].push_back(i);
    identifiers[i] = certificates[i].fields.subject_key_identifier();
  }

  std::vector<std::vector<size_t>> issuers(certificates.size());
  for (size_t i = 0; i < certificates.size(); ++i) {
    const CertificateFields& subject = certificates[i].fields;
    const Bytes wanted = subject.authority_key_identifier();
    const bool names_itself = std::ranges::equal(subject.issuer, subject.subject);
    if (names_itself && (wanted.empty() || wanted == identifiers[i])) continue;

    for (const size_t other : by_subject[as_text(subject.issuer)]) {
      const CertificateFields& issuer = certificates[other].fields;
      if (!wanted.empty() && !identifiers[other].empty() && wanted != identifiers[other]) continue;
      if (other != i && (!has_signed || has_signed(issuer, subject))) issuers[i].push_back(other);
    }
  }
  return issuers;
}

const Certificate* namesake_of_issuer(const CertificateFields& below, std::span<const Certificate> certificates) {
  if (std::ranges::equal(below.issuer, below.subject)) return nullptr;
  const auto found = std::ranges::find_if(
      certificates, [&](const Certificate& each) { return std::ranges::equal(each.fields.subject, below.issuer); });
  return found == certificates.end() ? nullptr : &*found;
}

}  // namespace
}  // namespace x509

Bytes CertificateFields::subject_key_identifier() const {
  const auto found = x509::extension_of<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(*this, NID_subject_key_identifier);
  return x509::bytes_of(found.value.get());
}

Bytes CertificateFields::authority_key_identifier() const {
  const auto found = x509::extension_of<AUTHORITY_KEYID, AUTHORITY_KEYID_free>(*this, NID_authority_key_identifier);
  return x509::bytes_of(found.value ? found.value->keyid : nullptr);
}

bool CertificateFields::names_code_signing() const {
  const auto uses = x509::extension_of<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free>(*this, NID_ext_key_usage);
  for (int i = 0; i < sk_ASN1_OBJECT_num(uses.value.get()); ++i) {
    if (OBJ_obj2nid(sk_ASN1_OBJECT_value(uses.value.get(), i)) == NID_code_sign) return true;
  }
  return false;
}

// Section 4.1.
std::optional<CertificateFields> take_certificate(ByteView& der) {
  const ByteView before = der;
  DerElement certificate = take_der_element(der);
  if (!certificate.whole) der = {};
  if (!certificate.whole || certificate.tag != DerTag::Sequence) return std::nullopt;

  CertificateFields fields{before.first(before.size() - der.size())};
  fields.signed_part = take_whole(certificate.content, DerTag::Sequence);
  take_whole(certificate.content, DerTag::Sequence);  // the signature's algorithm
  fields.signature = take_whole(certificate.content, DerTag::BitString);

  ByteView signed_part = fields.signed_part;
  ByteView rest = take_content(signed_part, DerTag::Sequence).value_or(ByteView());
  take_whole(rest, DerTag::Constructed0);  // version
  fields.serial_number = take_whole(rest, DerTag::Integer);
  take_whole(rest, DerTag::Sequence);  // the signature's algorithm again
  fields.issuer = take_whole(rest, DerTag::Sequence);
  fields.validity = take_whole(rest, DerTag::Sequence);
  fields.subject = take_whole(rest, DerTag::Sequence);
  fields.public_key_info = take_whole(rest, DerTag::Sequence);
  take_whole(rest, DerTag::Context1);  // the two unique identifiers
  take_whole(rest, DerTag::Context2);
  fields.extensions = take_content(rest, DerTag::Constructed3).value_or(ByteView());
  if (fields.serial_number.empty() || fields.public_key_info.empty() || !rest.empty()) return std::nullopt;
  return fields;
}

Certificate read_certificate(ByteView der) {
  const std::optional<CertificateFields> fields = take_certificate(der);
  if (!fields || fields->signature.empty()) damaged("certificate");

  Certificate certificate{*fields, x509::validity_of(*fields), x509::key_usage_of(*fields)};
  if (!der.empty() && x509::rejects_signing(der)) {
    certificate.purposes = {false, false, false, "the certificate's trust settings"};
  }
  return certificate;
}

std::vector<bool> leaves_among(std::span<const Certificate> certificates, const HasSigned& has_signed) {
  const std::vector<std::vector<size_t>> issuers = x509::issuers_of(certificates, has_signed);
  std::vector<bool> has_issued(certificates.size());
  for (const std::vector<size_t>& each : issuers) {
    for (const size_t issuer : each) has_issued[issuer] = true;
  }

  // From each leaf upwards. Certificates that only certify each other belong to no leaf, and so each count.
  std::vector<bool> counts(certificates.size(), true);
  std::vector<size_t> pending;
  for (size_t i = 0; i < certificates.size(); ++i) {
    if (!has_issued[i]) pending.push_back(i);
  }
  while (!pending.empty()) {
    const size_t subject = pending.back();
    pending.pop_back();
    for (const size_t issuer : issuers[subject]) {
      if (counts[issuer]) pending.push_back(issuer);
      counts[issuer] = false;
    }
  }
  return counts;
}

std::optional<BrokenLink> broken_link(std::span<const Certificate> certificates, size_t index, int64_t now) {
  const std::vector<std::vector<size_t>> issuers = x509::issuers_of(certificates, {});
  std::optional<BrokenLink> broken;
  std::set<size_t> reached = {index};
  for (std::vector<size_t> pending = {index}; !pending.empty();) {
    const size_t below = pending.back();
    pending.pop_back();
    if (issuers[below].empty()) {
      const Certificate* namesake = x509::namesake_of_issuer(certificates[below].fields, certificates);
      if (namesake == nullptr) return std::nullopt;
      broken = {namesake, "is of another key than the one that signed below it"};
    }
    for (const size_t issuer : issuers[below]) {
      if (std::optional<std::string> lapse = certificates[issuer].validity.lapse(now)) {
        broken = {&certificates[issuer], std::move(*lapse)};
      } else if (reached.insert(issuer).second) {
        pending.push_back(issuer);
      }
    }
  }
  return broken;
}

std::optional<int64_t> take_time(ByteView& der) {
  const uint8_t* end = der.data();
  const Owned<ASN1_TIME, ASN1_TIME_free> time(der.empty() ? nullptr : d2i_ASN1_TIME(nullptr, &end, std::ssize(der)));
  std::tm parts{};
  if (!time || ASN1_TIME_to_tm(time.get(), &parts) != 1) return std::nullopt;
  der = der.subspan(end - der.data());
  return timegm(&parts);
}

}  // namespace pqsign
