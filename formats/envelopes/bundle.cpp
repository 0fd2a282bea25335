#include "formats/envelopes/bundle.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/envelopes/json_fields.h"
#include "formats/text/encoding.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

using namespace json_fields;

constexpr std::string_view statement_type = "https://in-toto.io/Statement/v1";
constexpr std::string_view older_statement_type = "https://in-toto.io/Statement/v0.1";  // its subjects are alike
constexpr std::string_view predicate_type = "urn:pqsign:release:v1";
// A release that does not know of expiry refuses this type, where it would have ignored one more field.
constexpr std::string_view expiring_predicate_type = "urn:pqsign:release:v2";

DsseEnvelope::Fields fields_other_than(dom::object object, std::initializer_list<std::string_view> known) {
  DsseEnvelope::Fields others;
  for (const auto field : object) {
    if (std::ranges::count(known, field.key) == 0) others.emplace_back(field.key, simdjson::minify(field.value));
  }
  return others;
}

void write_fields(JsonWriter& json, const DsseEnvelope::Fields& fields) {
  for (const auto& [name, value] : fields) json.name(name).foreign(value);
}

void expect_type(std::string_view what, std::string_view found, std::string_view wanted,
                 const Hint& hint = "it may be validly signed, but it is not a pqsign release bundle") {
  if (found == wanted) return;
  throw InputError(fmt::format("its {} is '{}', not '{}'", what, found.substr(0, 200), wanted), hint);
}

ListedFile parse_subject(dom::object subject) {
  ListedFile file{std::string(member<std::string_view>(subject, "name"))};
  const auto digests = member<dom::object>(subject, "digest");
  for (const std::string_view name : {"sha512", "sha384", "sha256", "parallelhash256"}) {
    const std::optional<dom::element> hex = find(digests, name);
    if (!hex) continue;
    Digest& digest = file.detail().digests.emplace_back(Digest{find_digest(name)});
    if (from_hex(as<std::string_view>(*hex, name), ByteSpan(digest.bytes).first(digest.algorithm->size))) return file;
    break;
  }
  throw InputError(
      fmt::format("the subject '{}' has no well-formed sha512, sha384, sha256 or parallelhash256 digest", file.path));
}

void write_own_predicate(JsonWriter& json, const Statement& statement) {
  json.name("predicateType").word(statement.expires ? expiring_predicate_type : predicate_type);
  write_meta(json.name("predicate").begin_object(), statement.meta);
  json.name("created").text(statement.created);
  if (statement.expires) json.name("expires").word(format_time(*statement.expires));
  json.end_object();
}

}  // namespace

std::string DsseEnvelope::signed_header() const {
  return fmt::format("DSSEv1 {} {} {} ", payload_type.size(), payload_type, payload.size());
}

DsseEnvelope parse_envelope(SecretBytes text) {
  text = decode_text(std::move(text));
  dom::parser parser;
  const dom::object object = parse_object(parser, text, "it", "a bundle is what 'pqsign sign --bundle' writes");
  text = SecretBytes();
  DsseEnvelope envelope{
      std::string(member<std::string_view>(object, "payloadType", "a bundle is what 'pqsign sign --bundle' writes")),
      base64_member(object, "payload")};
  for (const dom::element element : member<dom::array>(object, "signatures")) {
    if (envelope.signatures.size() == most_bundle_signatures) {
      throw InputError(fmt::format("it has more than the limit of {} signatures", most_bundle_signatures));
    }
    const auto signature = as<dom::object>(element, "signatures");
    const std::optional<dom::element> id = find(signature, "keyid");
    const SecretBytes bytes = base64_member(signature, "sig");
    envelope.signatures.push_back({std::string(id && !id->is_null() ? as<std::string_view>(*id, "keyid") : ""),
                                   Bytes(bytes.begin(), bytes.end()), fields_other_than(signature, {"keyid", "sig"})});
  }
  envelope.other_fields = fields_other_than(object, {"payloadType", "payload", "signatures"});
  return envelope;
}

void write_envelope(JsonWriter& json, const DsseEnvelope& envelope) {
  json.begin_object().name("payloadType").text(envelope.payload_type).name("payload").base64(envelope.payload);
  json.name("signatures").begin_array();
  for (const DsseEnvelope::Signature& signature : envelope.signatures) {
    json.begin_object().name("keyid").text(signature.key_id).name("sig").base64(signature.bytes);
    write_fields(json, signature.other_fields);
    json.end_object();
  }
  write_fields(json.end_array(), envelope.other_fields);
  json.end_object();
}

TextBuffer write_envelope(const DsseEnvelope& envelope) {
  TextBuffer text;
  JsonWriter json(text);
  write_envelope(json, envelope);
  json.end_line();
  return text;
}

Statement parse_statement(const DsseEnvelope& envelope, const std::optional<std::string>& other_type) {
  expect_type("payload type", envelope.payload_type, in_toto_payload_type);
  dom::parser parser;
  const dom::object object = parse_object(parser, envelope.payload, "its payload");
  const auto version = member<std::string_view>(object, "_type");
  if (!other_type || version != older_statement_type) expect_type("statement type", version, statement_type);
  const auto type = member<std::string_view>(object, "predicateType");
  const std::string_view own_type = type == expiring_predicate_type ? type : predicate_type;
  expect_type("predicate type", type, other_type ? *other_type : own_type,
              "{--predicate-type} accepts one type, in place of that of a release bundle");

  Statement statement;
  for (const dom::element subject : member<dom::array>(object, "subject")) {
    statement.subjects.push_back(parse_subject(as<dom::object>(subject, "subject")));
  }
  if (other_type) return statement;
  const auto predicate = member<dom::object>(object, "predicate");
  statement.created = member<std::string_view>(predicate, "created");
  if (type == expiring_predicate_type) {
    statement.expires = parse_time(member<std::string_view>(predicate, "expires"));
    if (!statement.expires) throw InputError("its 'expires' is not an RFC 3339 time");
  }
  statement.meta = meta_member(predicate);
  return statement;
}

SecretBytes write_statement(const Statement& statement) {
  TextBuffer text;
  JsonWriter json(text);
  json.begin_object().name("_type").word(statement_type).name("subject").begin_array();
  for (const ListedFile& subject : statement.subjects) {
    const Digest& digest = subject.details->digests.front();
    json.begin_object().name("name").text(subject.path);
    json.name("digest").begin_object().name(digest.algorithm->name).hex(digest.view()).end_object().end_object();
  }
  json.end_array();

  if (const auto& other = statement.other_predicate) {
    json.name("predicateType").text(other->type).name("predicate").verbatim(other->json);
  } else {
    write_own_predicate(json, statement);
  }
  json.end_object();
  return {text.view().begin(), text.view().end()};
}

}  // namespace pqsign
