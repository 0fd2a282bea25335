#include "formats/certificates/issuer.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "engine/core/base/owned.h"
#include "formats/certificates/certificate_writer.h"
#include "formats/certificates/uri_constraints.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign::pki {
namespace {

// Looking for a decoder of a key that it does not know, libcrypto leaves errors behind.
std::shared_ptr<X509> parsed_by_libcrypto(ByteView der) {
  std::shared_ptr<X509> parsed(parse_whole(d2i_X509, X509_free, der, "certificate"), X509_free);
  const bool is_sound = (X509_get_extension_flags(parsed.get()) & EXFLAG_INVALID) == 0;
  ERR_clear_error();
  if (!is_sound) damaged("certificate");
  return parsed;
}

// Why no validator would accept a path through it, whatever it is for.
std::optional<std::string> unfit_for_a_path(const Certificate& certificate, X509* parsed, int64_t now) {
  if ((X509_get_extension_flags(parsed) & EXFLAG_CRITICAL) != 0) return "has an unknown critical extension";
  return certificate.validity.lapse(now);
}

std::optional<std::string> unfit_to_issue(const Certificate& certificate, Issuer::Signing signing, int64_t now) {
  const std::shared_ptr<X509> parsed = parsed_by_libcrypto(certificate.fields.whole);
  if ((X509_get_extension_flags(parsed.get()) & EXFLAG_CA) == 0) return "is not an authority's";
  const bool of_lists = signing == Issuer::Signing::RevocationLists;
  if ((X509_get_key_usage(parsed.get()) & (of_lists ? KU_CRL_SIGN : KU_KEY_CERT_SIGN)) == 0) {
    return fmt::format("is not for signing {}, by its key usage", of_lists ? "revocation lists" : "certificates");
  }
  return unfit_for_a_path(certificate, parsed.get(), now);
}

// Of those that are wanted, the one that lasts longest.
template <class Wanted>
const Certificate* latest(std::span<const Certificate> certificates, Wanted is_wanted) {
  const Certificate* found = nullptr;
  for (const Certificate& each : certificates) {
    if ((found == nullptr || each.validity.not_after > found->validity.not_after) && is_wanted(each)) found = &each;
  }
  return found;
}

// Null if none of the certificates has issued `below`. Throws Error if only such as no validator would accept have.
const Certificate* parent_of(const Certificate& below, std::span<const Certificate> certificates,
                             const HasSigned& has_signed, int64_t now) {
  const auto is_its_issuer = [&](const CertificateFields& other) {
    return same_subject(below.fields.issuer, other.subject) && has_signed(other, below.fields);
  };
  if (is_its_issuer(below.fields)) return nullptr;

  std::optional<std::string> objection;
  const Certificate* parent = latest(certificates, [&](const Certificate& each) {
    const std::shared_ptr<X509> parsed = parsed_by_libcrypto(each.fields.whole);
    if (!is_its_issuer(each.fields)) return false;
    const std::optional<std::string> own = X509_check_ca(parsed.get()) == 0 ? "is not for signing certificates"
                                                                            : unfit_for_a_path(each, parsed.get(), now);
    if (own) objection = fmt::format("the certificate of '{}' {}", subject_text(each.fields.subject), *own);
    return !own;
  });
  if (parent == nullptr && objection) throw KeyError(*objection, "nothing that is signed below it would verify");
  return parent;
}

// Where a path stops short of a root, any other key's certificate may be above it, with limits that would not hold.
void refuse_gap(std::span<const Certificate* const> path, std::span<const Certificate> certificates,
                const HasSigned& has_signed) {
  const CertificateFields& top = path.back()->fields;
  if (has_signed(top, top)) return;
  for (const Certificate& each : certificates) {
    const auto has_its_key = [&](const Certificate* link) {
      return same(link->fields.public_key_info, each.fields.public_key_info);
    };
    if (std::ranges::any_of(path, has_its_key)) continue;
    throw KeyError(fmt::format("it holds a certificate of '{}', but not the one that signed that of '{}'",
                               subject_text(each.fields.subject), subject_text(top.subject)),
                   "give {--cert} a chain without a gap");
  }
}

// As RFC 5280, section 7.1, and libcrypto compare it.
std::string folded(const ASN1_STRING* value) {
  uint8_t* utf8 = nullptr;
  const int size = ASN1_STRING_to_UTF8(&utf8, value);
  std::string text;
  for (int i = 0; i < size; ++i) {
    const char c = utf8[i] <= ' ' ? ' ' : in_lower_case(static_cast<char>(utf8[i]));
    if (c != ' ' || (!text.empty() && text.back() != ' ')) text += c;
  }
  OPENSSL_free(utf8);
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

uint32_t usage_bit(Purpose purpose) {
  return purpose == Purpose::Client ? XKU_SSL_CLIENT : purpose == Purpose::Server ? XKU_SSL_SERVER : XKU_CODE_SIGN;
}

}  // namespace

Issuer::Issuer(std::span<const Certificate> certificates, PublicKeyView key, Signing signing, int64_t now,
               const HasSigned& has_signed) {
  const Bytes key_info = encode_public_key(key);
  std::optional<std::string> objection;
  const Certificate* link = latest(certificates, [&](const Certificate& each) {
    return same(each.fields.public_key_info, key_info) && !(objection = unfit_to_issue(each, signing, now));
  });
  if (link == nullptr) {
    throw KeyError(objection ? "the certificate " + *objection : "it holds no certificate of the key " + key_id(key),
                   "give {--cert} a valid certificate of the authority whose key signs; 'pqsign cert create --ca' "
                   "makes or renews one");
  }
  for (const Certificate& each : certificates) {
    if (!same(each.fields.public_key_info, key_info) || same(each.fields.subject, link->fields.subject) ||
        unfit_to_issue(each, signing, now)) {
      continue;
    }
    throw KeyError("it holds certificates of the key under several subjects", "give {--cert} the one that is meant");
  }
  append(subject_, link->fields.subject);
  key_identifier_ = link->fields.subject_key_identifier();
  if (key_identifier_.empty()) key_identifier_ = pki::key_identifier(key.key);

  std::vector<const Certificate*> path;
  while (link != nullptr && chain_.size() < certificates.size()) {
    add_to_chain(*link);
    path.push_back(link);
    link = parent_of(*link, certificates, has_signed, now);
  }
  if (signing == Signing::Certificates) refuse_gap(path, certificates, has_signed);

  const X509_NAME* name = X509_get_subject_name(chain_.front().get());
  for (int i = 0; i < X509_NAME_entry_count(name); ++i) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(name, i);
    const ASN1_OBJECT* oid = X509_NAME_ENTRY_get_object(entry);
    attributes_.emplace_back(as_text({OBJ_get0_data(oid), OBJ_length(oid)}), folded(X509_NAME_ENTRY_get_data(entry)));
  }
}

void Issuer::add_to_chain(const Certificate& certificate) {
  X509* parsed = chain_.emplace_back(parsed_by_libcrypto(certificate.fields.whole)).get();
  not_after_ = std::min(not_after_, certificate.validity.not_after);
  if (auto* found = static_cast<NAME_CONSTRAINTS*>(X509_get_ext_d2i(parsed, NID_name_constraints, nullptr, nullptr))) {
    constraints_.emplace_back(found, NAME_CONSTRAINTS_free);
    for (const std::shared_ptr<X509>& below : std::span(chain_).first(chain_.size() - 1)) {
      const bool is_self_issued = (X509_get_extension_flags(below.get()) & EXFLAG_SI) != 0;
      if (is_self_issued || NAME_CONSTRAINTS_check(below.get(), found) == X509_V_OK) continue;
      throw KeyError(fmt::format("a certificate below that of '{}' breaks its name constraints",
                                 subject_text(certificate.fields.subject)),
                     "nothing that is signed below it would verify");
    }
  }
}

void Issuer::check_purposes(const Purposes& purposes) const {
  long authorities_below = purposes.contains(Purpose::Ca) ? 1 : 0;
  for (const std::shared_ptr<X509>& link : chain_) {
    const long most = X509_get_pathlen(link.get());
    if (most >= 0 && most < authorities_below) {
      throw RequestError("the issuer's path length allows no such authority", "issue it under one that is higher up");
    }
    ++authorities_below;
    for (const Purpose purpose : purposes) {
      if (purpose == Purpose::Ca || (X509_get_extended_key_usage(link.get()) & usage_bit(purpose)) != 0) continue;
      throw RequestError(fmt::format("the issuer is limited to other purposes than {}", name_of(purpose)));
    }
  }
}

void Issuer::check_validity(const Validity& validity) const {
  if (validity.not_after <= validity.not_before) throw RequestError("the profile's 'expires' has passed");
  if (validity.not_after <= not_after_) return;
  throw RequestError(fmt::format("a certificate that expires at {} would outlive its issuer, which does at {}",
                                 format_time(validity.not_after), format_time(not_after_)),
                     "shorten the profile's 'expires', or renew the issuer's certificate");
}

bool Issuer::has_subject_of(const Identity& identity) const {
  if (identity.attribute_count() != attributes_.size()) return false;
  for (size_t i = 0; i < attributes_.size(); ++i) {
    const auto [type, value] = identity.attribute(i);
    if (type.oid != attributes_[i].first || !same_but_for_case(value, attributes_[i].second)) return false;
  }
  return true;
}

std::optional<std::string> Issuer::broken_constraint(const Identity& identity, ByteView signed_part,
                                                     ByteView algorithm) const {
  if (constraints_.empty()) return std::nullopt;
  TextBuffer der;
  append_signed(der, {.signed_part = signed_part, .algorithm = algorithm, .signature = {}});
  const std::shared_ptr<X509> parsed = parsed_by_libcrypto(as_bytes(der.view()));
  for (const std::shared_ptr<X509>& link : chain_) {
    if (has_unclear_uri(parsed.get(), link.get())) return unclear_uri;
  }
  for (const std::shared_ptr<void>& each : constraints_) {
    auto* constraints = static_cast<NAME_CONSTRAINTS*>(each.get());
    int code = NAME_CONSTRAINTS_check(parsed.get(), constraints);
    if (code != X509_V_OK) return X509_verify_cert_error_string(code);
    if (identity.has_name_of(NameKind::Dns)) continue;
    code = NAME_CONSTRAINTS_check_CN(parsed.get(), constraints);
    if (code != X509_V_OK) return fmt::format("{}, by its CN as a host", X509_verify_cert_error_string(code));
  }
  return std::nullopt;
}

}  // namespace pqsign::pki
