#include "formats/envelopes/signature_file.h"

#include <fmt/core.h>

#include "engine/core/base/error.h"
#include "engine/core/scheme/signature.h"
#include "formats/envelopes/cms.h"
#include "formats/envelopes/jws.h"
#include "formats/envelopes/ssh_signature.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// RFC 9580, section 4.2: a packet of type 2, in either format, whose length covers the file.
bool is_openpgp_packet(ByteView bytes) {
  if (bytes.size() < 3) return false;
  if (bytes[0] == 0x89) return 3 + (bytes[1] << 8 | bytes[2]) == std::ssize(bytes);
  if (bytes[0] == 0xc2 && bytes[1] >= 192) return 3 + 192 + ((bytes[1] - 192) << 8) + bytes[2] == std::ssize(bytes);
  return (bytes[0] == 0x88 || bytes[0] == 0xc2) && 2 + bytes[1] == std::ssize(bytes);
}

// A name that begins with two capitals is read out letter by letter.
std::string_view article_for(std::string_view name) {
  const bool spelled_out = name.size() > 1 && name[1] >= 'A' && name[1] <= 'Z';
  const std::string_view begin_with_a_vowel = spelled_out ? "AEFHILMNORSX" : "AEIOU";
  return name.find_first_of(begin_with_a_vowel) == 0 ? "an" : "a";
}

}  // namespace

std::string encode_signature_file(ByteView signature, bool base64) {
  if (!base64) return std::string(as_text(signature));
  TextBuffer text;
  append_base64(text, signature);
  return std::string(text.view()) + '\n';
}

const Algorithm* algorithm_of_signature(Algorithms algorithms, ByteView signature) {
  for (const Algorithm* algorithm : algorithms) {
    if (algorithm->post_quantum && is_signature(*algorithm, signature)) return algorithm;
  }
  return nullptr;
}

std::string names_for_signature(Algorithms algorithms, ByteView signature) {
  std::string names;
  for (const Algorithm* const& algorithm : algorithms) {
    if (algorithm_of_signature({&algorithm, 1}, signature) == nullptr) continue;
    names += fmt::format("{}{}", names.empty() ? "" : " or ", algorithm->name);
  }
  return names;
}

Bytes decode_signature_file(Algorithms algorithms, ByteView file) {
  // Text is tried first: wrapped base64 of one set may be as long as a raw signature of another.
  try {
    SecretBytes text(file.begin(), file.end());
    text = decode_text(std::move(text));
    SecretBytes decoded;
    const bool could_be_text = text.size() > 16 && is_utf8(as_text(text)) && as_text(text).find("-----BEGIN ") == npos;
    if (could_be_text && from_loose_base64(as_text(text), decoded)) return {decoded.begin(), decoded.end()};
  } catch (const Error&) {
    // One raw signature in 32,768 begins like UTF-16.
  }
  for (const std::string_view ending : {"", "\n", "\r\n"}) {
    if (!as_text(file).ends_with(ending)) continue;
    const ByteView bare = file.first(file.size() - ending.size());
    if (algorithm_of_signature(algorithms, bare) != nullptr) return {bare.begin(), bare.end()};
  }
  return {file.begin(), file.end()};
}

std::optional<std::string_view> foreign_signature(ByteView signature) {
  const std::string_view text = trimmed(as_text(signature));
  if (text.starts_with("-----BEGIN PGP SIGNATURE") || is_openpgp_packet(signature)) return "an OpenPGP (GPG) signature";
  if (text.starts_with("untrusted comment:")) return "a minisign or signify file";
  if (signature.size() == 3293 || signature.size() == 4595)
    return "as long as one of round 3 Dilithium, which is not ML-DSA";
  if ((signature.size() == 809 && signature[0] == 0x59) || (signature.size() == 1577 && signature[0] == 0x5a)) {
    return "a Falcon signature in the uncompressed (CT) form, which pqsign does not read";
  }
  return std::nullopt;
}

std::string describe_signature(Algorithms algorithms, ByteView signature) {
  if (looks_like_cms(signature)) return "a CMS signature";
  if (looks_like_ssh_signature(signature)) return "an OpenSSH signature";
  if (looks_like_token(as_text(signature))) return "a JWS token";
  if (const auto foreign = foreign_signature(signature)) return std::string(*foreign);
  const std::string_view text = trimmed(as_text(signature));
  if (text.starts_with("-----BEGIN ")) return "a PEM file, such as a key";
  if (const Algorithm* algorithm = algorithm_of_signature(algorithms, signature)) {
    return fmt::format("{} {} signature", article_for(algorithm->family), names_for_signature(algorithms, signature));
  }
  if (text.starts_with('{') && text.ends_with('}')) return "JSON, such as a bundle (--bundle) or a list (--signatures)";
  if (signature.size() >= largest_signature_file) return "far too long";
  return signature.empty() ? "empty" : fmt::format("{} long", counted(signature.size(), "byte"));
}

Hint format_hint(Algorithms algorithms, ByteView signature) {
  if (looks_like_cms(signature)) return "{--format} cms reads a CMS signature, such as FILE.p7s";
  if (looks_like_ssh_signature(signature)) return "{--format} ssh reads an OpenSSH signature";
  if (looks_like_token(as_text(signature))) return "tokens are for {--format} jws {--lines} FILE";
  if (algorithm_of_signature(algorithms, signature) != nullptr) return "give {--format} raw, which is the default";
  return {};
}

}  // namespace pqsign
