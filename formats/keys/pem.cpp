#include "formats/keys/pem.h"

#include <fmt/core.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <optional>

#include "engine/core/base/error.h"
#include "engine/core/base/owned.h"
#include "engine/core/scheme/algorithm.h"
#include "formats/envelopes/recognition.h"
#include "formats/keys/der.h"
#include "formats/keys/jwk.h"
#include "formats/keys/openssh.h"
#include "formats/keys/pem_blocks.h"
#include "formats/keys/pkcs8.h"
#include "formats/text/encoding.h"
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

const char* const make_one =
    "pqsign reads PKCS#8, SubjectPublicKeyInfo, OpenSSH and JWK keys; 'pqsign keygen' makes a pair";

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
std::vector<KeyObject> read_pem(Algorithms algorithms, std::string_view text) {
  std::vector<KeyObject> objects;
  PemBlocks blocks(text);
  while (const auto block = blocks.next()) {
    if (block->label == openssh_private_label) {
      SecretBytes bytes;
      if (!from_loose_base64(as_text(without_escapes(block->body)), bytes)) damaged("OpenSSH key");
      objects.push_back(read_openssh_private_key(algorithms, bytes));
      continue;
    }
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
  if (text.starts_with("ssh-")) return "it is a damaged OpenSSH key";
  if (has("-----BEGIN RSA")) return "it is an RSA key";
  if (has("-----BEGIN EC ")) return "it is an elliptic-curve key";
  if (has(pem_begin)) return "it holds a PEM block that is neither a key nor a certificate";
  if (text.starts_with("untrusted comment:")) return "it is a minisign or signify file";
  if (has("AGE-SECRET-KEY-")) return "it is an age key";
  if (algorithm_of_signature(algorithms, as_bytes(text)) != nullptr)
    return "it looks like " + describe_signature({algorithms}, as_bytes(text));
  for (const Algorithm* algorithm : algorithms) {
    if (!algorithm->post_quantum) continue;  // too many other files are as short as those keys
    if (text.size() == algorithm->public_key_size || text.size() == algorithm->private_key_size) {
      return fmt::format("it has the length of a bare {} key, without the container that names it", algorithm->name);
    }
  }
  return "it holds no key in PEM or DER form";
}

// A text with no BEGIN or END line is no damaged PEM: it may be a key in plain base64.
std::vector<KeyObject> read_unwrapped(Algorithms algorithms, SecretBytes& file) {
  std::vector<KeyObject> objects = read_der(file);
  if (!objects.empty()) return objects;
  file = decode_text(std::move(file));
  const std::string_view text = as_text(file);
  if (text.find(pem_begin) != npos || text.find(pem_end) != npos) {
    refuse_openssh_keys_among_pem(text);
    return read_pem(algorithms, text);
  }
  if (looks_like_jwk(text)) return read_jwks(algorithms, text);
  return has_openssh_public_key(text) ? read_openssh_public_keys(algorithms, text) : objects;
}

}  // namespace

std::vector<KeyObject> read_key_objects(Algorithms algorithms, SecretBytes file) {
  std::vector<KeyObject> objects = read_unwrapped(algorithms, file);
  if (SecretBytes inner; objects.empty() && from_loose_base64(as_text(file), inner))
    objects = read_unwrapped(algorithms, inner);
  if (objects.empty()) throw KeyError(what_it_is(algorithms, as_text(file)), make_one);
  return objects;
}

KeyObject public_key_object(PublicKeyView key) {
  const Bytes der = encode_public_key(key);
  return {KeyKind::Public, {der.begin(), der.end()}};
}

void append_pem(SecretBytes& out, KeyKind kind, ByteView der) {
  append_pem_block(out, std::ranges::find(labels, kind, &PemLabel::kind)->text, der);
}

}  // namespace pqsign
