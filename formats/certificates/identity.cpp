#include "formats/certificates/identity.h"

#include <arpa/inet.h>
#include <openssl/x509.h>

#include "engine/core/base/owned.h"
#include "formats/certificates/signed_object.h"
#include "formats/keys/keyring.h"
#include "formats/text/text.h"

namespace pqsign::pki {
namespace {

// The bounds are those of RFC 5280, appendix A, and the names libcrypto's.
constexpr std::array<AttributeType, 20> attribute_types = {{
    {"CN", "\x55\x04\x03", DerTag::Utf8String, 64},
    {"O", "\x55\x04\x0a", DerTag::Utf8String, 64},
    {"OU", "\x55\x04\x0b", DerTag::Utf8String, 64},
    {"C", "\x55\x04\x06", DerTag::PrintableString, 2},
    {"ST", "\x55\x04\x08", DerTag::Utf8String, 128},
    {"L", "\x55\x04\x07", DerTag::Utf8String, 128},
    {"street", "\x55\x04\x09", DerTag::Utf8String, 128},
    {"postalCode", "\x55\x04\x11", DerTag::Utf8String, 40},
    {"serialNumber", "\x55\x04\x05", DerTag::PrintableString, 64},
    {"SN", "\x55\x04\x04", DerTag::Utf8String, 128},
    {"GN", "\x55\x04\x2a", DerTag::Utf8String, 128},
    {"title", "\x55\x04\x0c", DerTag::Utf8String, 64},
    {"businessCategory", "\x55\x04\x0f", DerTag::Utf8String, 128},
    {"organizationIdentifier", "\x55\x04\x61", DerTag::Utf8String, 128},
    {"jurisdictionL", "\x2b\x06\x01\x04\x01\x82\x37\x3c\x02\x01\x01", DerTag::Utf8String, 128},
    {"jurisdictionST", "\x2b\x06\x01\x04\x01\x82\x37\x3c\x02\x01\x02", DerTag::Utf8String, 128},
    {"jurisdictionC", "\x2b\x06\x01\x04\x01\x82\x37\x3c\x02\x01\x03", DerTag::PrintableString, 2},
    {"DC", "\x09\x92\x26\x89\x93\xf2\x2c\x64\x01\x19", DerTag::Ia5String, 63},
    {"UID", "\x09\x92\x26\x89\x93\xf2\x2c\x64\x01\x01", DerTag::Utf8String, 256},
    {"emailAddress", "\x2a\x86\x48\x86\xf7\x0d\x01\x09\x01", DerTag::Ia5String, 255},
}};

struct NameForm {
  std::string_view prefix;
  DerTag tag;
};
// In the order of NameKind.
constexpr std::array<NameForm, 4> name_forms = {
    {{"dns:", DerTag::Context2}, {"ip:", DerTag::Context7}, {"email:", DerTag::Context1}, {"uri:", DerTag::Context6}}};

constexpr const char* subject_hint = R"(write it as RFC 4514 does: 'CN=device 1,O=Acme\, Inc.,C=DE')";

Owned<X509_NAME, X509_NAME_free> name_in(ByteView der) {
  return Owned<X509_NAME, X509_NAME_free>(parse_whole(d2i_X509_NAME, X509_NAME_free, der, "subject"));
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_made_of(std::string_view text, std::string_view besides_letters_and_digits) {
  return std::ranges::all_of(text, [&](char c) {
    return (in_lower_case(c) >= 'a' && in_lower_case(c) <= 'z') || is_digit(c) ||
           besides_letters_and_digits.find(c) != npos;
  });
}

// RFC 1123, section 2.1. A last label of digits would be read as part of an address.
bool is_host(std::string_view host) {
  if (host.size() > 253) return false;
  for (;;) {
    const std::string_view label = host.substr(0, host.find('.'));
    if (label.empty() || label.size() > 63 || label.front() == '-' || label.back() == '-') return false;
    if (!is_made_of(label, "-")) return false;
    if (label.size() == host.size()) return !std::ranges::all_of(label, is_digit);
    host.remove_prefix(label.size() + 1);
  }
}

// Without quotes, and without the % and ! by which a mailer may route it elsewhere.
bool is_email(std::string_view address) {
  const size_t at = address.find('@');
  return at != npos && at > 0 && at <= 64 && is_made_of(address.substr(0, at), ".-_+'") &&
         is_host(address.substr(at + 1));
}

// Absolute, and with no user, escape or dot segment, which readers resolve in different ways.
bool is_uri(std::string_view uri) {
  const size_t colon = uri.find(':');
  if (uri.size() > 1024 || colon == npos || colon == 0 || colon + 1 == uri.size()) return false;
  if (is_digit(uri[0]) || !is_made_of(uri.substr(0, colon), "+-.") || !is_made_of(uri, "+-._~:/")) return false;
  if (uri.find("/./") != npos || uri.find("/../") != npos || uri.ends_with("/.") || uri.ends_with("/..")) return false;
  if (!uri.substr(colon).starts_with("://")) return true;
  const std::string_view rest = uri.substr(colon + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const std::string_view host = authority.substr(0, authority.find(':'));
  const std::string_view port = authority.substr(std::min(authority.size(), host.size() + 1));
  return (is_host(host) || !address_bytes(host).empty()) && std::ranges::all_of(port, is_digit);
}

bool is_name(NameKind kind, std::string_view name) {
  switch (kind) {
    case NameKind::Dns: return is_host(name.starts_with("*.") ? name.substr(2) : name);
    case NameKind::Ip: return name.size() == 4 || name.size() == 16;
    case NameKind::Email: return is_email(name);
    case NameKind::Uri: return is_uri(name);
  }
  return false;
}

// Validators drop spaces at the ends, and take several for one.
const char* fault_of(const AttributeType& type, std::string_view value) {
  if (value.empty()) return "is empty";
  if (value.front() == ' ' || value.back() == ' ' || value.find("  ") != npos) return "has a space too many";
  size_t characters = 0;
  for (std::string_view rest = value; !rest.empty(); ++characters) {
    const std::optional<Character> next = first_character(rest);
    if (!next) return "is not UTF-8";
    if (next->code < ' ' || steers(next->code)) return "has a control character";
    rest.remove_prefix(next->size);
  }
  if (characters > type.longest) return "is too long";
  if (type.longest == 2 && (characters != 2 || !is_made_of(value, ""))) return "is not a code of two letters";
  if (type.name == "emailAddress" && !is_email(value)) return "is not a plain address";
  const bool fits = type.string_type == DerTag::PrintableString ? is_made_of(value, " '()+,-./:=?")
                                                                : type.name != "DC" || is_made_of(value, "-_");
  return fits ? nullptr : "has a character that this attribute may not have";
}

const AttributeType& type_called(std::string_view name) {
  for (const AttributeType& type : attribute_types) {
    if (same_but_for_case(type.name, name)) return type;
  }
  throw InputError(fmt::format("a subject has no attribute called '{}'", excerpt(name)), subject_hint);
}

// Takes what follows a backslash.
char take_escaped(std::string_view& text) {
  uint8_t byte = 0;
  if (from_hex(text.substr(0, 2), {&byte, 1}) && byte != '*') {  // which a profile would take for its own
    text.remove_prefix(2);
    return static_cast<char>(byte);
  }
  if (text.find_first_of(R"(,+"\<>;=# )") != 0) throw InputError("the subject has a bad escape", subject_hint);
  return std::exchange(text, text.substr(1)).front();
}

// Takes a value, up to its comma.
std::string take_value(std::string_view& text) {
  std::string value;
  size_t without_last_spaces = 0;
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  while (!text.empty() && text.front() != ',') {
    const char c = std::exchange(text, text.substr(1)).front();
    if (c == '+' || c == '"' || c == ';' || (c == '#' && value.empty())) {
      throw InputError(fmt::format("a {} in a subject needs a backslash before it", c), subject_hint);
    }
    value += c == '\\' ? take_escaped(text) : c;
    if (c != ' ') without_last_spaces = value.size();
  }
  value.resize(without_last_spaces);
  return value;
}

}  // namespace

std::vector<std::pair<const AttributeType*, std::string>> split_subject(std::string_view text) {
  std::vector<std::pair<const AttributeType*, std::string>> attributes;
  for (bool more = !text.empty(); more;) {
    const size_t equals = text.find('=');
    if (equals == npos) throw InputError("each part of a subject is TYPE=VALUE", subject_hint);
    const AttributeType& type = type_called(trimmed(text.substr(0, equals)));
    text.remove_prefix(equals + 1);
    attributes.emplace_back(&type, take_value(text));
    more = !text.empty();
    if (more) text.remove_prefix(1);
  }
  std::ranges::reverse(attributes);
  return attributes;
}

std::pair<NameKind, std::string_view> split_name(std::string_view text) {
  for (size_t i = 0; i < name_forms.size(); ++i) {
    const std::string_view prefix = name_forms[i].prefix;
    if (same_but_for_case(text.substr(0, prefix.size()), prefix)) return {NameKind(i), text.substr(prefix.size())};
  }
  throw InputError(fmt::format("the name '{}' does not begin with dns:, ip:, email: or uri:", excerpt(text)));
}

std::string address_bytes(std::string_view text) {
  const bool is_long = text.find(':') != npos;
  std::array<char, 16> bytes{};
  if (text.find('\0') != npos) return "";
  if (inet_pton(is_long ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1) return "";
  return {bytes.data(), is_long ? size_t{16} : 4};
}

std::string_view caseless_part(NameKind kind, std::string_view name) {
  if (kind == NameKind::Dns) return name;
  if (kind == NameKind::Email) return name.substr(std::min(name.find('@'), name.size()));
  const size_t colon = name.find(':');
  if (kind == NameKind::Ip || colon == npos) return name.substr(0, 0);
  return name.substr(0, name.substr(colon).starts_with("://") ? name.find('/', colon + 3) : colon);
}

std::string subject_text(ByteView der) {
  constexpr unsigned long in_utf8 = XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB;
  const auto name = name_in(der);
  const Owned<BIO, BIO_free> text(BIO_new(BIO_s_mem()));
  if (!text || X509_NAME_print_ex(text.get(), name.get(), 0, in_utf8) < 0) damaged("subject");
  char* start = nullptr;
  const long size = BIO_get_mem_data(text.get(), &start);
  return {start, start + size};
}

bool same_subject(ByteView first, ByteView second) {
  return X509_NAME_cmp(name_in(first).get(), name_in(second).get()) == 0;
}

std::vector<std::string> name_texts(ByteView der) {
  std::vector<std::string> texts;
  for (DerReader names = DerReader(der, "list of names").enter_last(DerTag::Sequence); !names.at_end();) {
    const DerReader::Element name = names.take();
    const auto* form = std::ranges::find(name_forms, name.tag, &NameForm::tag);
    if (form == name_forms.end()) continue;
    const Identity::Name known{NameKind(form - name_forms.begin()), as_text(name.content)};
    names.expect(known.kind != NameKind::Ip || known.value.size() == 4 || known.value.size() == 16);
    texts.push_back(known.text());
  }
  return texts;
}

std::string Identity::Name::text() const {
  std::array<char, INET6_ADDRSTRLEN> address{};
  if (kind == NameKind::Ip) {
    inet_ntop(value.size() == 4 ? AF_INET : AF_INET6, value.data(), address.data(), address.size());
  }
  return fmt::format("{}{}", name_forms[static_cast<size_t>(kind)].prefix,
                     kind == NameKind::Ip ? address.data() : value);
}

void Identity::clear() {
  values_.clear();
  attributes_.clear();
  names_.clear();
}

void Identity::add_attribute(const AttributeType& type, std::string_view value) {
  if (const char* fault = fault_of(type, value)) {
    throw InputError(fmt::format("the subject's {} {}", type.name, fault));
  }
  if (attributes_.size() == most_attributes) {
    throw InputError(fmt::format("the subject has more than the limit of {} attributes", most_attributes));
  }
  attributes_.push_back({&type, values_.size(), value.size()});
  values_ += value;
}

void Identity::add_name(NameKind kind, std::string_view value) {
  if (!is_name(kind, value)) {
    if (kind == NameKind::Ip) throw InputError("an ip: name is not an address of IPv4 or IPv6");
    throw InputError(fmt::format("the name '{}' is malformed", Name{kind, excerpt(value)}.text()),
                     "pqsign-cert(1) says what a name may hold");
  }
  if (names_.size() == most_names)
    throw InputError(fmt::format("there are more than the limit of {} names", most_names));
  const size_t start = values_.size();
  names_.push_back({kind, start, value.size()});
  values_ += value;
  const std::string_view caseless = caseless_part(kind, value);
  std::ranges::transform(caseless, &values_[start + (caseless.data() - value.data())], in_lower_case);
}

void Identity::parse_subject(std::string_view text) {
  for (const auto& [type, value] : split_subject(text)) add_attribute(*type, value);
}

void Identity::parse_name(std::string_view text) {
  const auto [kind, value] = split_name(text);
  kind == NameKind::Ip ? add_name(kind, address_bytes(value)) : add_name(kind, value);
}

void Identity::read_subject(ByteView der) {
  for (DerReader parts = DerReader(der, "subject").enter_last(DerTag::Sequence); !parts.at_end();) {
    DerReader part = parts.enter(DerTag::Set);
    DerReader fields = part.enter(DerTag::Sequence);
    if (!part.at_end()) throw InputError("a part of the subject has several attributes");
    const std::string_view oid = as_text(fields.take(DerTag::Oid).content);
    const DerReader::Element value = fields.take();
    fields.finish();
    const auto* type = std::ranges::find(attribute_types, oid, &AttributeType::oid);
    if (type == attribute_types.end()) {
      throw InputError("the subject has an attribute of a type that no profile allows",
                       "pqsign-cert(1) lists the types");
    }
    const bool is_ascii = std::ranges::all_of(value.content, [](uint8_t byte) { return byte < 0x80; });
    if (value.tag != DerTag::Utf8String &&
        (!is_ascii || (value.tag != DerTag::PrintableString && value.tag != DerTag::Ia5String))) {
      throw InputError(fmt::format("the subject's {} is neither UTF-8 nor ASCII", type->name));
    }
    add_attribute(*type, as_text(value.content));
  }
}

void Identity::read_names(ByteView der) {
  for (DerReader names = DerReader(der, "list of names").enter_last(DerTag::Sequence); !names.at_end();) {
    const DerReader::Element name = names.take();
    const auto* form = std::ranges::find(name_forms, name.tag, &NameForm::tag);
    if (form == name_forms.end()) throw InputError("it has a name of another kind than dns, ip, email and uri");
    add_name(NameKind(form - name_forms.begin()), as_text(name.content));
  }
}

void Identity::write_subject(DerWriter& der) const {
  der.begin(DerTag::Sequence);
  for (const auto& each : attributes_) {
    der.begin(DerTag::Set).begin(DerTag::Sequence).element(DerTag::Oid, as_bytes(each.kind->oid));
    der.element(each.kind->string_type, as_bytes(value_of(each))).end().end();
  }
  der.end();
}

Bytes Identity::subject() const {
  DerWriter der;
  write_subject(der);
  return der.bytes();
}

// RFC 5280, section 4.2.1.6.
void Identity::write_names(DerWriter& der) const {
  if (names_.empty()) return;
  begin_extension(der, ExtensionId::Names, attributes_.empty()).begin(DerTag::Sequence);
  for (const auto& each : names_) der.element(name_forms[static_cast<size_t>(each.kind)].tag, as_bytes(value_of(each)));
  end_extension(der.end());
}

}  // namespace pqsign::pki
