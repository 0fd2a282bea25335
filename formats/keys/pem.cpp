#include "formats/keys/pem.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <optional>

#include "engine/core/algorithm.h"
#include "engine/core/error.h"
#include "engine/core/owned.h"
#include "formats/envelopes/signature_file.h"
#include "formats/keys/pkcs8.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr std::string_view begin_mark = "-----BEGIN ";
constexpr std::string_view end_mark = "-----END ";
constexpr std::string_view dashes = "-----";

// In the order of KeyKind.
constexpr std::array<std::string_view, 4> labels = {"PRIVATE KEY", "ENCRYPTED PRIVATE KEY", "PUBLIC KEY",
                                                    "CERTIFICATE"};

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

std::vector<KeyObject> read_pem(std::string_view text) {
  std::vector<KeyObject> objects;
  for (size_t begin = 0; (begin = text.find(begin_mark)) != npos;) {
    text.remove_prefix(begin + begin_mark.size());
    const std::string_view label = text.substr(0, text.find(dashes));
    const size_t end = text.find(end_mark, label.size() + dashes.size());
    if (end == npos || text.find(begin_mark) < end) {
      throw KeyError("a PEM block has no END line", "the key was cut short; copy all of it again");
    }
    const std::string_view body = text.substr(0, end).substr(label.size() + dashes.size());
    text.remove_prefix(end);
    const auto* known = std::ranges::find(labels, label);
    if (known == labels.end()) return {};
    KeyObject& object = objects.emplace_back(KeyObject{static_cast<KeyKind>(known - labels.begin())});
    if (!from_loose_base64(as_text(without_escapes(body)), object.der)) {
      throw KeyError(fmt::format("the base64 of a {} block is damaged", label), "copy the key again");
    }
  }
  if (text.find(end_mark, 1) != npos) throw KeyError("a PEM block has no BEGIN line", "copy all of the key again");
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
  if (has(begin_mark)) return "it holds a PEM block that is neither a key nor a certificate";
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

std::vector<KeyObject> read_unwrapped(SecretBytes& file) {
  std::vector<KeyObject> objects = read_der(file);
  if (!objects.empty()) return objects;
  normalise_text(file);
  return read_pem(as_text(file));
}

}  // namespace

std::vector<KeyObject> read_key_objects(Algorithms algorithms, SecretBytes file) {
  std::vector<KeyObject> objects = read_unwrapped(file);
  if (SecretBytes inner; objects.empty() && from_loose_base64(as_text(file), inner)) objects = read_unwrapped(inner);
  if (objects.empty()) throw KeyError(what_it_is(algorithms, as_text(file)), make_one);
  return objects;
}

void append_pem(SecretBytes& out, KeyKind kind, ByteView der) {
  const std::string_view label = labels[static_cast<size_t>(kind)];
  append(out, as_bytes(fmt::format("{}{}{}\n", begin_mark, label, dashes)));
  constexpr size_t line_bytes = 48;
  Secret<std::array<uint8_t, line_bytes / 3 * 4 + 1>> line;
  for (size_t at = 0; at < der.size(); at += line_bytes) {
    const auto size = static_cast<int>(std::min(line_bytes, der.size() - at));
    append(out, ByteView(line.value).first(EVP_EncodeBlock(line.value.data(), &der[at], size)));
    out.push_back('\n');
  }
  append(out, as_bytes(fmt::format("{}{}{}\n", end_mark, label, dashes)));
}

}  // namespace pqsign
