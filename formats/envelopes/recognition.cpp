#include "formats/envelopes/recognition.h"

#include <fmt/format.h>

#include "engine/core/scheme/signature.h"
#include "formats/envelopes/raw/signature_file.h"

namespace pqsign {
namespace {

// RFC 9580, section 4.2: a packet of type 2, in either format, whose length covers the file.
bool is_openpgp_packet(ByteView bytes) {
  if (bytes.size() < 3) return false;
  if (bytes[0] == 0x89) return 3 + (bytes[1] << 8 | bytes[2]) == std::ssize(bytes);
  if (bytes[0] == 0xc2 && bytes[1] >= 192) return 3 + 192 + ((bytes[1] - 192) << 8) + bytes[2] == std::ssize(bytes);
  return (bytes[0] == 0x88 || bytes[0] == 0xc2) && 2 + bytes[1] == std::ssize(bytes);
}

// RFC 8551, section 3.2. Older programs write the types with an x- before them.
bool is_smime(ByteView bytes) {
  const std::string_view headers = as_text(bytes).substr(0, 4096);
  const auto has = [&](std::string_view part) { return headers.find(part) != npos; };
  return has("Content-Type:") && (has("pkcs7-signature") || has("pkcs7-mime"));
}

// A name that begins with two capitals is read out letter by letter.
std::string_view article_for(std::string_view name) {
  const bool spelled_out = name.size() > 1 && name[1] >= 'A' && name[1] <= 'Z';
  const std::string_view begin_with_a_vowel = spelled_out ? "AEFHILMNORSX" : "AEIOU";
  return name.find_first_of(begin_with_a_vowel) == 0 ? "an" : "a";
}

}  // namespace

const Envelope* recognise(const Catalogue& catalogue, ByteView start) {
  for (const Envelope* envelope : catalogue.envelopes) {
    if (envelope->recognises(catalogue, start)) return envelope;
  }
  return nullptr;
}

const Algorithm* algorithm_of_signature(Algorithms algorithms, ByteView signature) {
  for (const Algorithm* algorithm : algorithms) {
    if (algorithm->post_quantum && algorithm->bound_to.empty() && is_signature(*algorithm, signature)) return algorithm;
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

std::optional<std::string_view> foreign_signature(ByteView signature) {
  const std::string_view text = trimmed(as_text(signature));
  if (text.starts_with("-----BEGIN PGP SIGNATURE") || is_openpgp_packet(signature)) return "an OpenPGP (GPG) signature";
  if (text.starts_with("untrusted comment:")) return "a minisign or signify file";
  if (is_smime(signature)) return "an S/MIME message";
  if (signature.size() == 3293 || signature.size() == 4595)
    return "as long as one of round 3 Dilithium, which is not ML-DSA";
  if ((signature.size() == 809 && signature[0] == 0x59) || (signature.size() == 1577 && signature[0] == 0x5a)) {
    return "a Falcon signature in the uncompressed (CT) form, which pqsign does not read";
  }
  return std::nullopt;
}

std::string describe_signature(const Catalogue& catalogue, ByteView signature) {
  const Envelope* envelope = recognise(catalogue, signature);
  if (envelope != nullptr && !(envelope->is_bare && envelope->serves(Subject::Files)))
    return std::string(envelope->noun);
  if (const auto foreign = foreign_signature(signature)) return std::string(*foreign);
  if (trimmed(as_text(signature)).starts_with("-----BEGIN ")) return "a PEM file, such as a key";
  if (signature.size() >= largest_signature_file) return "far too long";

  const Bytes bare = decode_signature_file(catalogue.algorithms, signature);
  if (const Algorithm* algorithm = algorithm_of_signature(catalogue.algorithms, bare)) {
    return fmt::format("{} {} signature", article_for(algorithm->family),
                       names_for_signature(catalogue.algorithms, bare));
  }
  return signature.empty() ? "empty" : fmt::format("{} long", counted(signature.size(), "byte"));
}

Hint format_hint(const Catalogue& catalogue, ByteView signature) {
  const Envelope* envelope = recognise(catalogue, signature);
  if (envelope != nullptr) return envelope->how_to_read;
  if (!is_smime(signature)) return {};
  return "'openssl cms -cmsout -in FILE -outform DER -out NAME.p7s' takes out its signature, for {--format} cms";
}

// Another format's base64 may have been saved as that of a bare signature is.
Failure in_another_format(const Catalogue& catalogue, ByteView stored, const Envelope& wanted) {
  const Bytes content =
      decode_signature_file(catalogue.algorithms, stored.first(std::min(stored.size(), largest_signature_file)));
  return {Status::Invalid,
          fmt::format("the signature is {}, not {}", describe_signature(catalogue, content), wanted.noun),
          format_hint(catalogue, content)};
}

std::optional<InputError> line_of_another_format(const Catalogue& catalogue, std::string_view line) {
  const Envelope* envelope = trimmed(line).starts_with('{') ? nullptr : recognise(catalogue, as_bytes(line));
  if (envelope == nullptr || !envelope->serves(Subject::Lines)) return std::nullopt;
  return InputError(fmt::format("the line is {}, not a JSON object", envelope->noun), envelope->how_to_read);
}

}  // namespace pqsign
