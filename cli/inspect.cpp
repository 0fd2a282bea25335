#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/process.h"
#include "cli/sources.h"
#include "engine/core/key.h"
#include "engine/core/signature.h"
#include "engine/device/key_derivation.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/bundle.h"
#include "formats/envelopes/signature_file.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"
#include "formats/lists/record.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

using Json = nlohmann::ordered_json;

Json describe_public(std::string_view type, PublicKeyView key) {
  check_public_key(*key.algorithm, key.key);
  return {{"type", type}, {"alg", key.algorithm->name}, {"key_id", key_id(key)}};
}

Json describe_key(const KeyObject& object, Passphrase* passphrase) {
  if (object.kind == KeyKind::Public)
    return describe_public("public key", decode_public_key(builtin_algorithms(), object.der));
  if (object.kind == KeyKind::Certificate) {
    return describe_public("certificate",
                           decode_public_key(builtin_algorithms(), public_key_of_certificate(object.der)));
  }
  const bool encrypted = object.kind == KeyKind::Encrypted;
  if (encrypted && passphrase == nullptr) return {{"type", "private key"}, {"encrypted", true}};
  const PrivateKeyParts parts = decode_private_key(
      builtin_algorithms(), encrypted ? decrypt_private_key(object.der, {&passphrase->get(""), 1}) : object.der);
  Devices devices({.names = "cpu"}, nullptr);
  const Key key = complete_key(devices, *parts.algorithm, parts.seed, parts.expanded, parts.public_key);
  Json description = describe_public("private key", {key.algorithm, key.public_key});
  description["form"] = parts.expanded.empty() ? "seed" : parts.seed.empty() ? "expanded" : "both";
  description["encrypted"] = encrypted;
  return description;
}

std::string_view algorithm_by_form(ByteView signature) {
  for (const Algorithm* row : builtin_algorithms()) {
    const Algorithm& algorithm = *row;
    if (could_be_signature(algorithm, signature)) return algorithm.name;
  }
  return "unknown";
}

Json describe_bundle(const DsseEnvelope& envelope) {
  const Statement statement = parse_statement(envelope);
  Json description = {{"type", "bundle"},
                      {"created", statement.created},
                      {"meta", statement.meta},
                      {"signatures", Json::array()},
                      {"files", statement.subjects.size()},
                      {"subjects", Json::array()}};
  for (const DsseEnvelope::Signature& signature : envelope.signatures) {
    description["signatures"].push_back({{"alg", algorithm_by_form(signature.bytes)}, {"key_id", signature.key_id}});
  }
  for (const ListedFile& subject : statement.subjects) {
    const Digest& digest = subject.details->digests.front();
    description["subjects"].push_back({{"name", subject.path}, {digest.algorithm->name, to_hex(digest.view())}});
  }
  return description;
}

// Empty unless the first line is a signed record.
std::optional<Json> describe_records(std::string_view text) {
  const std::string first = std::string(text.substr(0, text.find('\n'))) + std::string(line_padding, ' ');
  RecordParser parser(RecordParser::Use::Entry);
  try {
    const Record& record = parser.parse(std::string_view(first).substr(0, first.size() - line_padding));
    if (!record.signature) return std::nullopt;
    return Json{{"type", "signed records"},
                {"lines", std::ranges::count(text, '\n') + 1},
                {"alg", algorithm_by_form(*record.signature)},
                {"key_id", record.key_id.value_or("")}};
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<Json> describe(SecretBytes text, Passphrase* passphrase) {
  const Bytes signature =
      text.size() < largest_signature_file ? decode_signature_file(builtin_algorithms(), text) : Bytes();
  if (const Algorithm* algorithm = algorithm_of_signature(builtin_algorithms(), signature)) {
    const bool raw = as_text(text).starts_with(as_text(signature));
    return {Json{{"type", "signature"},
                 {"alg", algorithm->name},
                 {"bytes", signature.size()},
                 {"encoding", raw ? "raw" : "base64"}}};
  }
  normalise_text(text);
  if (const std::string_view bare = trimmed(as_text(text)); bare.starts_with('{') && is_utf8(bare)) {
    if (std::optional<Json> records = describe_records(bare)) return {std::move(*records)};
    return {describe_bundle(parse_envelope(std::move(text)))};
  }
  if (const auto foreign = foreign_signature(signature)) throw RequestError(fmt::format("it is {}", *foreign));
  std::vector<Json> keys;
  for (const KeyObject& object : read_key_objects(builtin_algorithms(), std::move(text)))
    keys.push_back(describe_key(object, passphrase));
  return keys;
}

std::string shown_value(const Json& value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  return value.dump();
}

// A field a line. The elements of a list, and the pairs of a map, are indented below its name.
std::string lines_of(const Json& description) {
  std::string text;
  for (const auto& field : description.items()) {
    text += field.key() + ":" + (field.value().is_primitive() ? " " + shown_value(field.value()) : "") + "\n";
    if (field.value().is_primitive()) continue;
    for (const auto& part : field.value().items()) {
      text += ' ';
      if (field.value().is_object()) text += " " + printable(part.key()) + "=" + shown_value(part.value());
      for (const Json& word : field.value().is_array() ? part.value() : Json::array()) text += " " + shown_value(word);
      text += '\n';
    }
  }
  return text + '\n';
}

}  // namespace

ExitStatus inspect(const std::string& source, const OptionalText& passphrase_source, bool json) {
  forbid_core_dumps();
  Passphrase passphrase(passphrase_source);
  SecretBytes text = read_source(source, largest_key_file, largest_bundle);
  std::string shown;
  for (Json& description : concerning(
           input_name(source), [&] { return describe(std::move(text), passphrase_source ? &passphrase : nullptr); })) {
    if (json) description["verified"] = false;
    shown += json ? description.dump() + '\n' : lines_of(description);
  }
  print(json ? shown : shown + "Nothing was verified: this is only what the file says.\n");
  return Success;
}

}  // namespace pqsign
