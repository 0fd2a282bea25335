#include "formats/envelopes/dsse/dsse.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text/json_fields.h"

namespace pqsign {
namespace {

using namespace json_fields;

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

}  // namespace

Opened DsseEnvelope::open() const {
  Opened opened;
  opened.text = {fmt::format("DSSEv1 {} {} {} ", payload_type.size(), payload_type, payload.size()), payload};
  opened.claims.reserve(signatures.size());
  for (const Signature& each : signatures) opened.claims.push_back({.signature = each.bytes, .key_hint = each.key_id});
  return opened;
}

void DsseEnvelope::add_signature(const std::string& key_id, Bytes signature) {
  std::erase_if(signatures, [&](const Signature& older) { return older.key_id == key_id; });
  if (signatures.size() == most_bundle_signatures) {
    throw RequestError(fmt::format("a bundle holds at most {} signatures", most_bundle_signatures));
  }
  signatures.push_back({key_id, std::move(signature)});
}

DsseEnvelope parse_envelope(SecretBytes text) {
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

void write_signers(JsonWriter& json, const DsseEnvelope& envelope, const Specimen& file) {
  json.name("signatures").begin_array();
  for (const DsseEnvelope::Signature& signature : envelope.signatures) {
    file.write_signer(json.begin_object(), signature.bytes, signature.key_id);
    json.end_object();
  }
  json.end_array();
}

}  // namespace pqsign
