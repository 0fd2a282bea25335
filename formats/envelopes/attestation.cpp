#include "formats/envelopes/attestation.h"

#include <cctype>

#include "formats/envelopes/json_fields.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

StatementOutline::Subject outline_subject(simdjson::dom::object subject) {
  using namespace json_fields;
  StatementOutline::Subject outline;
  if (const auto name = find(subject, "name")) outline.name = as<std::string_view>(*name, "name");
  for (const auto digest : member<dom::object>(subject, "digest")) {
    outline.digests.emplace(digest.key, as<std::string_view>(digest.value, "digest"));
  }
  return outline;
}

}  // namespace

// The scheme and the namespace of a URN may be in any letter case.
bool is_own_predicate_type(std::string_view type) {
  constexpr std::string_view ours = "urn:pqsign:";
  return std::ranges::equal(type.substr(0, ours.size()), ours, {}, [](unsigned char c) { return std::tolower(c); });
}

void check_other_predicate_type(std::string_view type) {
  if (is_own_predicate_type(type)) {
    throw RequestError(fmt::format("the predicate type '{}' is pqsign's own", type),
                       "a bundle of that type needs no option");
  }
  const bool has_scheme = type.find(':') != npos && std::isalpha(static_cast<unsigned char>(type.front())) != 0;
  if (has_scheme && is_utf8(type) && std::ranges::all_of(type, [](unsigned char c) { return c > ' '; })) return;
  throw RequestError(fmt::format("the predicate type '{}' is not a URI", type),
                     "SLSA's is https://slsa.dev/provenance/v1");
}

// The parser is the one that will read the whole statement, so that nothing is signed that cannot then be verified.
std::string parse_predicate(SecretBytes file) {
  file = decode_text(std::move(file));
  simdjson::dom::parser parser;
  if (parser.allocate(file.size(), deepest_predicate) != simdjson::SUCCESS) throw std::bad_alloc();
  json_fields::parse_object(
      parser, file, "it",
      fmt::format("a predicate is one object, nested up to the limit of {}, whose numbers fit in 64 bits",
                  deepest_predicate));
  return std::string(trimmed(as_text(file)));
}

std::optional<StatementOutline> outline_statement(const DsseEnvelope& envelope) {
  using namespace json_fields;
  if (envelope.payload_type != in_toto_payload_type) return std::nullopt;
  try {
    dom::parser parser;
    const dom::object statement = parse_object(parser, envelope.payload, "its payload");
    StatementOutline outline{std::string(member<std::string_view>(statement, "predicateType"))};
    for (const dom::element subject : member<dom::array>(statement, "subject")) {
      outline.subjects.push_back(outline_subject(as<dom::object>(subject, "subject")));
    }
    return outline;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace pqsign
