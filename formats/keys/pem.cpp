#include "formats/keys/pem.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/keys/der.h"
#include "formats/keys/der_members.h"
#include "formats/keys/openssh_private.h"
#include "formats/keys/transferable.h"
#include "formats/text/text.h"

namespace pqsign {
namespace pem {
namespace {

struct Label {
  std::string_view text;
  KeyKind kind;
};

// The first of each kind is the one that is written.
constexpr std::array<Label, 6> labels = {{{"PRIVATE KEY", KeyKind::Private},
                                          {"ENCRYPTED PRIVATE KEY", KeyKind::Encrypted},
                                          {"PUBLIC KEY", KeyKind::Public},
                                          {"CERTIFICATE", KeyKind::Certificate},
                                          {"TRUSTED CERTIFICATE", KeyKind::Certificate},
                                          {"X509 CERTIFICATE", KeyKind::Certificate}}};

[[noreturn]] void refuse(const std::string& problem) { throw KeyError(problem, "copy all of the key again"); }

// Secret stores and JSON write a line break as \n, and a slash as \/.
SecretBytes bytes_of(const PemBlock& block) {
  const std::string_view body = block.body;
  SecretBytes digits;
  digits.reserve(body.size());
  for (size_t i = 0; i < body.size(); ++i) {
    const bool escaped_break = i > 0 && body[i - 1] == '\\' && (body[i] == 'n' || body[i] == 'r');
    if (body[i] != '\\' && !escaped_break) digits.push_back(body[i]);
  }

  SecretBytes bytes;
  if (!from_loose_base64(as_text(digits), bytes)) {
    refuse(fmt::format("the base64 of the {} block is damaged", block.label));
  }
  return bytes;
}

// This finds a lost line even in a block that no one goes on to parse. A trusted certificate is two sequences.
bool is_whole_der(ByteView der) {
  return take_content(der, DerTag::Sequence) && (der.empty() || (take_content(der, DerTag::Sequence) && der.empty()));
}

KeyMember strange_member(std::string_view label) {
  using enum Unusable::Kind;
  const KeyKind kind = label.find("PRIVATE") != npos ? KeyKind::Private : KeyKind::Public;
  const auto member = [&](Unusable::Kind what, const std::string& reason) {
    return unusable_member(kind, what, reason, "'pqsign keygen' makes a pair of keys that pqsign can use");
  };
  if (label.starts_with("RSA ")) return member(Classical, "it is an RSA key");
  if (label.starts_with("DSA ")) return member(Classical, "it is a DSA key");
  if (label.starts_with("EC ")) return member(Classical, "it is an elliptic-curve key");
  if (label.starts_with("PGP ")) return member(Other, "it is OpenPGP (GPG) data, not a key that pqsign can use");
  if (label == "X509 CRL") return revocation_list_member();
  if (label.ends_with(" KEY")) return member(PostQuantum, "it is a key in a PEM block of a kind that is not known");
  return member(Other, "it holds a PEM block that is neither a key nor a certificate");
}

}  // namespace
}  // namespace pem

KeyMembers read_pem_members(Algorithms algorithms, const PemBlock& block) {
  if (block.label == "PKCS7" || block.label == "CMS") return read_pkcs7_members(pem::bytes_of(block));

  if (std::optional<KeyMembers> transferable = read_transferable_members(block)) return std::move(*transferable);

  KeyMembers members;
  const auto* label = std::ranges::find(pem::labels, block.label, &pem::Label::text);
  if (label != pem::labels.end()) {
    members.push_back({label->kind, pem::bytes_of(block)});
    if (!pem::is_whole_der(members[0].der)) pem::refuse(fmt::format("the {} block is damaged", label->text));
  } else if (block.label == openssh_private_label) {
    members.push_back(read_openssh_private_key(algorithms, pem::bytes_of(block)));
  } else {
    members.push_back(pem::strange_member(block.label));
  }
  return members;
}

void append_pem(SecretBytes& out, KeyKind kind, ByteView der) {
  append_pem_block(out, std::ranges::find(pem::labels, kind, &pem::Label::kind)->text, der);
}

}  // namespace pqsign
