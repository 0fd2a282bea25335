#include "formats/envelopes/dsse/dsse.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/memory/large_vector.h"
#include "formats/text/json_fields.h"
#include "formats/text/json_members.h"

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

constexpr const char* what_a_bundle_is = "a bundle is what 'pqsign sign --bundle' writes";

// A field of that name in any other shape is another tool's, and stays among those that pqsign does not know.
std::optional<std::vector<Bytes>> stamps_in(dom::object signature) {
  const std::optional<dom::element> field = find(signature, stamps_field);
  dom::array list;
  if (!field || field->get(list) != simdjson::SUCCESS) return std::nullopt;

  std::vector<Bytes> stamps;
  for (const dom::element element : list) {
    std::string_view text;
    if (element.get(text) != simdjson::SUCCESS || !from_base64(text, stamps.emplace_back())) return std::nullopt;
  }
  return stamps;
}

DsseEnvelope::Signature signature_of(dom::object object) {
  const std::optional<dom::element> id = find(object, "keyid");
  const SecretBytes bytes = base64_member(object, "sig");
  DsseEnvelope::Signature signature{std::string(id && !id->is_null() ? as<std::string_view>(*id, "keyid") : ""),
                                    Bytes(bytes.begin(), bytes.end()), fields_other_than(object, {"keyid", "sig"})};
  if (std::optional<std::vector<Bytes>> stamps = stamps_in(object)) {
    signature.stamps = std::move(*stamps);
    std::erase_if(signature.other_fields, [](const auto& field) { return field.first == stamps_field; });
  }
  return signature;
}

DsseEnvelope envelope_of(dom::object object) {
  DsseEnvelope envelope{std::string(member<std::string_view>(object, "payloadType", what_a_bundle_is)),
                        base64_member(object, "payload")};
  for (const dom::element element : member<dom::array>(object, "signatures")) {
    if (envelope.signatures.size() == most_bundle_signatures) {
      throw InputError(fmt::format("it has more than the limit of {} signatures", most_bundle_signatures));
    }
    envelope.signatures.push_back(signature_of(as<dom::object>(element, "signatures")));
  }
  envelope.other_fields = fields_other_than(object, {"payloadType", "payload", "signatures"});
  return envelope;
}

// A Sigstore bundle's certificates and log entries are not looked at: only the keys that are given count.
DsseEnvelope unwrapped(dom::object object) {
  const bool is_bare = find(object, "payloadType").has_value();
  if (!is_bare && find(object, "messageSignature")) {
    throw InputError("it is a Sigstore bundle that holds one file's signature, and no attestation",
                     "jq -r .messageSignature.signature writes that signature, for {-s}");
  }
  const std::optional<dom::element> inner = is_bare ? std::nullopt : find(object, "dsseEnvelope");
  DsseEnvelope envelope = envelope_of(inner ? as<dom::object>(*inner, "dsseEnvelope") : object);
  envelope.is_wrapped = inner.has_value();
  return envelope;
}

// Objects may follow one another with or without line breaks, and may each have many lines. In JSON a brace is followed
// by another that opens only where two objects meet, or within a string.
size_t end_of_first_object(std::string_view text) {
  for (size_t at = 0; (at = text.find_first_of("\"}", at)) != npos;) {
    if (text[at] == '"') {
      at = end_of_json_string(text, at);
    } else if (trimmed(text.substr(++at)).starts_with('{')) {
      return at;
    }
  }
  return text.size();
}

// Nearly all of a large bundle is its payload, which the parser would copy. Where that stands as pqsign writes it, and
// decodes, it is known to be a plain JSON string. The parser then gets a copy of the rest, in which that is empty.
std::optional<std::string> take_payload(std::string_view object, SecretBytes& payload) {
  constexpr std::string_view head = R"({"payloadType":"application/vnd.in-toto+json","payload":")";
  const size_t end = object.starts_with(head) ? object.find('"', head.size()) : npos;
  if (end == npos) return std::nullopt;

  const std::string_view digits = object.substr(head.size(), end - head.size());
  reserve_large(payload, digits.size() / 4 * 3 + simdjson::SIMDJSON_PADDING);
  if (!from_base64(digits, payload)) return std::nullopt;
  return std::string(head).append(object.substr(end));
}

}  // namespace

Opened DsseEnvelope::open() const {
  Opened opened;
  opened.text = {fmt::format("DSSEv1 {} {} {} ", payload_type.size(), payload_type, payload.size()), payload};
  opened.claims.reserve(signatures.size());
  for (const Signature& each : signatures) {
    opened.claims.push_back({.signature = each.bytes, .key_hint = each.key_id, .stamps = each.stamps});
  }
  return opened;
}

void DsseEnvelope::add_signature(const std::string& key_id, Bytes signature) {
  if (signatures.size() == most_bundle_signatures) {
    throw RequestError(fmt::format("a bundle holds at most {} signatures", most_bundle_signatures));
  }
  signatures.push_back({key_id, std::move(signature)});
}

DsseEnvelope parse_envelope(SecretBytes text) {
  dom::parser own;
  dom::parser& parser = text.size() <= longest_short_text ? parser_for_short_text() : own;
  const dom::object object = parse_object(parser, text, "it", what_a_bundle_is);
  text = SecretBytes();
  return envelope_of(object);
}

std::vector<DsseEnvelope> parse_envelopes(SecretBytes text) {
  std::vector<DsseEnvelope> envelopes;
  dom::parser parser;
  std::string_view rest = trimmed(as_text(text));
  do {
    const std::string_view first = rest.substr(0, end_of_first_object(rest));
    rest = trimmed(rest.substr(first.size()));
    const std::string what = envelopes.empty() ? "it" : fmt::format("what follows its envelope {}", envelopes.size());
    SecretBytes payload;
    const std::optional<std::string> shortened = take_payload(first, payload);
    const dom::object object = parse_object(parser, as_bytes(shortened ? *shortened : first), what, what_a_bundle_is);
    if (rest.empty()) text = SecretBytes();
    envelopes.push_back(unwrapped(object));
    if (shortened) envelopes.back().payload = std::move(payload);
  } while (!rest.empty());
  return envelopes;
}

void write_envelope(JsonWriter& json, const DsseEnvelope& envelope) {
  json.begin_object().name("payloadType").text(envelope.payload_type).name("payload").base64(envelope.payload);
  json.name("signatures").begin_array();
  for (const DsseEnvelope::Signature& signature : envelope.signatures) {
    json.begin_object().name("keyid").text(signature.key_id).name("sig").base64(signature.bytes);
    if (!signature.stamps.empty()) {
      json.name(stamps_field).begin_array();
      for (const Bytes& stamp : signature.stamps) json.base64(stamp);
      json.end_array();
    }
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
    if (!signature.stamps.empty()) json.name(stamps_field).number(signature.stamps.size());
    json.end_object();
  }
  json.end_array();
}

}  // namespace pqsign
