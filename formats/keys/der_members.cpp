#include "formats/keys/der_members.h"

#include <algorithm>
#include <array>

#include "formats/keys/certificate.h"
#include "formats/keys/der.h"
#include "formats/keys/transferable.h"

namespace pqsign {
namespace der_members {
namespace {

enum class Form { None, PrivateKey, EncryptedKey, PublicKey, Certificate, Pkcs7, Pkcs12, Krl, Transferable };

constexpr auto signed_data_oid = std::to_array<uint8_t>({0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x07, 0x02});

bool begins_with_oid(DerElement element) {
  return element.tag == DerTag::Sequence && take_content(element.content, DerTag::Oid);
}

// By the types of its first fields. libcrypto's parsers would start its providers, to look for a key's decoder.
Form form_of(ByteView bytes) {
  if (as_text(bytes).starts_with("SSHKRL\n")) return Form::Krl;
  if (begins_with_transferable_key(bytes)) return Form::Transferable;
  if (bytes.empty() || static_cast<DerTag>(bytes[0]) != DerTag::Sequence) return Form::None;
  if (ByteView rest = bytes; take_certificate(rest)) return Form::Certificate;

  DerElement whole = take_der_element(bytes);
  const DerElement first = take_der_element(whole.content);
  const DerElement second = take_der_element(whole.content);
  if (first.tag == DerTag::Oid) return std::ranges::equal(first.content, signed_data_oid) ? Form::Pkcs7 : Form::None;
  if (first.tag == DerTag::Integer && first.content.size() == 1 && begins_with_oid(second)) {
    return first.content[0] == 3 ? Form::Pkcs12 : Form::PrivateKey;
  }
  if (!begins_with_oid(first)) return Form::None;
  if (second.tag == DerTag::BitString) return Form::PublicKey;
  return second.tag == DerTag::OctetString ? Form::EncryptedKey : Form::None;
}

ByteView take_sequence(ByteView& bytes, std::string_view what) {
  const ByteView whole = take_whole(bytes, DerTag::Sequence);
  if (whole.empty()) damaged(what);
  return whole;
}

KeyMembers take_one(ByteView& bytes, KeyKind kind, std::string_view what) {
  const ByteView der = take_sequence(bytes, what);
  KeyMembers members;
  members.push_back({kind, {der.begin(), der.end()}});
  return members;
}

// RFC 5652, section 5.1. The certificates in a signature are only its own word, so they are no list of keys.
KeyMembers take_pkcs7(ByteView& bytes) {
  constexpr std::string_view what = "PKCS#7 file";
  constexpr uint8_t open_ended = 0x80;
  if (bytes[1] == open_ended) {
    throw KeyError("it is PKCS#7 in BER", "'openssl pkcs7 -inform DER -in FILE -print_certs' prints its certificates");
  }
  const auto take = [&](ByteView& from, DerTag tag) {
    const std::optional<ByteView> content = take_content(from, tag);
    if (!content) damaged(what);
    return *content;
  };

  ByteView content_info = take(bytes, DerTag::Sequence);
  take(content_info, DerTag::Oid);
  ByteView content = take(content_info, DerTag::Constructed0);
  ByteView data = take(content, DerTag::Sequence);
  for (const DerTag tag : {DerTag::Integer, DerTag::Set, DerTag::Sequence}) take(data, tag);
  ByteView certificates = take_content(data, DerTag::Constructed0).value_or(ByteView());
  const ByteView revocation_lists = take_content(data, DerTag::Constructed1).value_or(ByteView());
  if (!take(data, DerTag::Set).empty()) throw KeyError("it is a CMS signature, not a key or a file of certificates");
  if (!data.empty() || !content.empty() || !content_info.empty()) damaged(what);

  KeyMembers members;
  while (!certificates.empty()) members.push_back(std::move(take_one(certificates, KeyKind::Certificate, what)[0]));
  if (!revocation_lists.empty()) members.push_back(revocation_list_member());
  return members;
}

}  // namespace
}  // namespace der_members

bool begins_with_binary_member(ByteView bytes) { return der_members::form_of(bytes) != der_members::Form::None; }

KeyMembers take_binary_members(ByteView& bytes) {
  using namespace der_members;
  switch (form_of(bytes)) {
    case Form::PrivateKey: return take_one(bytes, KeyKind::Private, "private key");
    case Form::EncryptedKey: return take_one(bytes, KeyKind::Encrypted, "encrypted key");
    case Form::PublicKey: return take_one(bytes, KeyKind::Public, "public key");
    case Form::Certificate: return take_one(bytes, KeyKind::Certificate, "certificate");
    case Form::Pkcs7: return take_pkcs7(bytes);
    case Form::Transferable: return take_transferable_members(bytes);
    case Form::Pkcs12:
      throw KeyError("it is a PKCS#12 file, which pqsign does not open",
                     "'openssl pkcs12 -in FILE -out NAME.pem' writes its key and its certificates as PEM");
    case Form::Krl:
      throw KeyError("it is an OpenSSH key revocation list (KRL), which cannot serve here",
                     "a file of its own for {--revoked} checks the trusted keys against it; elsewhere, give the keys "
                     "that 'ssh-keygen -Q -f FILE *.pub' shows it to revoke");
    case Form::None: break;
  }
  damaged("key");
}

KeyMembers read_pkcs7_members(ByteView der) {
  if (der_members::form_of(der) != der_members::Form::Pkcs7) throw KeyError("the PKCS#7 block holds no certificates");
  KeyMembers members = der_members::take_pkcs7(der);
  if (!der.empty()) damaged("PKCS#7 file");
  return members;
}

KeyMember revocation_list_member() {
  return unusable_member(KeyKind::Public, Unusable::Kind::Other, "it is a CRL, which lists serial numbers and no keys",
                         "give the certificates themselves");
}

}  // namespace pqsign
