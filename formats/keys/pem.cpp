#include "formats/keys/pem.h"

#include <fmt/core.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <optional>

#include "engine/core/algorithm.h"
#include "engine/core/error.h"
#include "engine/core/owned.h"
#include "formats/envelopes/signature_file.h"
#include "formats/keys/der.h"
#include "formats/keys/pem_blocks.h"
#include "formats/keys/pkcs8.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

struct PemLabel {
  std::string_view text;
  KeyKind kind;
};

// The first of each kind is the one that is written.
constexpr std::array<PemLabel, 6> labels = {{{"PRIVATE KEY", KeyKind::Private},
                                             {"ENCRYPTED PRIVATE KEY", KeyKind::Encrypted},
                                             {"PUBLIC KEY", KeyKind::Public},
                                             {"CERTIFICATE", KeyKind::Certificate},
                                             {"TRUSTED CERTIFICATE", KeyKind::Certificate},
                                             {"X509 CERTIFICATE", KeyKind::Certificate}}};

const char* const make_one = "pqsign reads PKCS#8 and SubjectPublicKeyInfo keys; 'pqsign keygen' makes a pair";

// Secret stores and JSON write a line break as \n, and a slash as \/.
SecretBytes without_escapes(std::string_view body) {
  SecretBytes plain;
  plain.reserve(body.size());
  for (size_t i = 0; i < body.size(); ++i) {
    const bool escaped_break = i > 0 && body[i - 1] == '\\' && (body[i] == 'n' || body[i] == 'r');
    if (body[i] != '\\' && !escaped_break) plain.push_back(body[i]);
  }
  return plain;
}

// This finds a lost line even in a block that no one goes on to parse. A trusted certificate is two sequences.
bool is_whole_der(ByteView der) {
  return take_content(der, DerTag::Sequence) && (der.empty() || (take_content(der, DerTag::Sequence) && der.empty()));
}

// Empty if there is no block, or one of another kind.
std::vector<KeyObject> read_pem(std::string_view text) {
  std::vector<KeyObject> objects;
  PemBlocks blocks(text);
  while (const auto block = blocks.next()) {
    const auto* label = std::ranges::find(labels, block->label, &PemLabel::text);
    if (label == labels.end()) return {};
    SecretBytes& der = objects.emplace_back(KeyObject{label->kind}).der;
    if (!from_loose_base64(as_text(without_escapes(block->body)), der)) {
      blocks.refuse(block->label, fmt::format("the base64 of the {} block is damaged", label->text));
    }
    if (!is_whole_der(der)) blocks.refuse(block->label, fmt::format("the {} block is damaged", label->text));
  }
  if (objects.empty() && blocks.any_commented_out()) throw KeyError("every PEM block in it is commented out");
  return objects;
}

// Takes one object of type T from the front of `der`, if there is one.
template <class T, T* (*Parse)(T**, const uint8_t**, long), void (*Free)(T*)>
std::optional<KeyObject> take(ByteView& der, KeyKind kind) {
  const uint8_t* end = der.data();
  if (!Owned<T, Free>(Parse(nullptr, &end, static_cast<long>(der.size())))) return std::nullopt;
  KeyObject object{kind, SecretBytes(der.data(), end)};
  der = der.subspan(object.der.size());
  return object;
}

std::vector<KeyObject> read_der(ByteView der) {
  std::vector<KeyObject> objects;
  while (!is_blank(as_text(der))) {
    auto object = take<OneAsymmetricKey, OneAsymmetricKey::parse, OneAsymmetricKey::release>(der, KeyKind::Private);
    if (!object) object = take<X509_PUBKEY, d2i_X509_PUBKEY, X509_PUBKEY_free>(der, KeyKind::Public);
    if (!object) object = take<X509_SIG, d2i_X509_SIG, X509_SIG_free>(der, KeyKind::Encrypted);
    if (!object) object = take<X509, d2i_X509, X509_free>(der, KeyKind::Certificate);
    if (!object) return {};
    objects.push_back(std::move(*object));
  }
  return objects;
}

std::string what_it_is(Algorithms algorithms, std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != npos; };
  if (is_blank(text)) return "it is empty";
  if (has("-----BEGIN PGP")) return "it is OpenPGP (GPG) data, not a key that pqsign can use";
  if (has("-----BEGIN OPENSSH") || text.starts_with("ssh-")) return "it is an OpenSSH key";
  if (has("-----BEGIN RSA")) return "it is an RSA key";
  if (has("-----BEGIN EC ")) return "it is an elliptic-curve key";
  if (has(pem_begin)) return "it holds a PEM block that is neither a key nor a certificate";
  if (text.starts_with("untrusted comment:")) return "it is a minisign or signify file";
  if (has("AGE-SECRET-KEY-")) return "it is an age key";
  if (algorithm_of_signature(algorithms, as_bytes(text)) != nullptr)
    return "it looks like " + describe_signature(algorithms, as_bytes(text));
  for (const Algorithm* algorithm : algorithms) {
    if (!algorithm->post_quantum) continue;  // too many other files are as short as those keys
    if (text.size() == algorithm->public_key_size || text.size() == algorithm->private_key_size) {
      return fmt::format("it has the length of a bare {} key, without the container that names it", algorithm->name);
    }
  }
  return "it holds no key in PEM or DER form";
}

// A text with no BEGIN or END line is no damaged PEM: it may be a key in plain base64.
std::vector<KeyObject> read_unwrapped(SecretBytes& file) {
  std::vector<KeyObject> objects = read_der(file);
  if (!objects.empty()) return objects;
  normalise_text(file);
  const std::string_view text = as_text(file);
  return text.find(pem_begin) == npos && text.find(pem_end) == npos ? objects : read_pem(text);
}

}  // namespace

std::vector<KeyObject> read_key_objects(Algorithms algorithms, SecretBytes file) {
  std::vector<KeyObject> objects = read_unwrapped(file);
  if (SecretBytes inner; objects.empty() && from_loose_base64(as_text(file), inner)) objects = read_unwrapped(inner);
  if (objects.empty()) throw KeyError(what_it_is(algorithms, as_text(file)), make_one);
  return objects;
}

void append_pem(SecretBytes& out, KeyKind kind, ByteView der) {
  const std::string_view label = std::ranges::find(labels, kind, &PemLabel::kind)->text;
  append(out, as_bytes(fmt::format("{}{}{}\n", pem_begin, label, pem_dashes)));
  TextBuffer digits;
  digits.hold_secrets();
  append_base64(digits, der);
  constexpr size_t line_length = 64;
  for (size_t at = 0; at < digits.size(); at += line_length) {
    append(out, as_bytes(digits.view().substr(at, line_length)));
    out.push_back('\n');
  }
  append(out, as_bytes(fmt::format("{}{}{}\n", pem_end, label, pem_dashes)));
}

}  // namespace pqsign
