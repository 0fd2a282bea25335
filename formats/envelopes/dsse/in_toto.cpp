#include "formats/envelopes/dsse/in_toto.h"

#include <cctype>
#include <charconv>

#include "engine/core/memory/large_vector.h"
#include "formats/text/json_fields.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

using namespace json_fields;

constexpr std::string_view statement_type = "https://in-toto.io/Statement/v1";
constexpr std::string_view older_statement_type = "https://in-toto.io/Statement/v0.1";  // its subjects are alike
constexpr std::string_view predicate_type = "urn:pqsign:release:v1";
// A release that does not know of expiry refuses this type, where it would have ignored one more field.
constexpr std::string_view expiring_predicate_type = "urn:pqsign:release:v2";

void expect_type(std::string_view what, std::string_view found, std::string_view wanted,
                 const Hint& hint = "it may be validly signed, but it is not a pqsign release bundle") {
  if (found == wanted) return;
  throw InputError(fmt::format("its {} is '{}', not '{}'", what, found.substr(0, 200), wanted), hint);
}

// in-toto allows the name of a predicate within the type: application/vnd.in-toto.provenance+json.
bool is_in_toto(std::string_view payload_type) {
  return payload_type == in_toto_payload_type ||
         (payload_type.starts_with("application/vnd.in-toto.") && payload_type.ends_with("+json"));
}

// It has no digest if it has none of these kinds.
SignedFile parse_subject(dom::object subject) {
  static const std::array kinds = {find_digest("sha512"), find_digest("sha384"), find_digest("sha256"),
                                   &parallelhash256()};
  const std::optional<dom::element> name = find(subject, "name");
  SignedFile file{std::string(name ? as<std::string_view>(*name, "name") : "")};

  const auto digests = member<dom::object>(subject, "digest");
  for (const DigestAlgorithm* kind : kinds) {
    const std::optional<dom::element> hex = find(digests, kind->name);
    if (!hex) continue;
    Digest& digest = file.digest.algorithm == nullptr ? file.digest : file.other_digests.emplace_back();
    digest.algorithm = kind;
    if (from_hex(as<std::string_view>(*hex, kind->name), ByteSpan(digest.bytes).first(kind->size))) continue;
    throw InputError(fmt::format("the subject '{}' has no well-formed {} digest", file.name, kind->name));
  }
  return file;
}

// Other tools name commits, packages and images, and write "_" where a name would say nothing.
bool is_file(const SignedFile& subject) {
  const std::string& name = subject.name;
  return subject.digest.algorithm != nullptr && !name.empty() && name != "_" && !name.starts_with("pkg:") &&
         name.find("://") == npos;
}

void add_subject(Statement& statement, SignedFile subject, bool is_release) {
  if (is_release && subject.digest.algorithm == nullptr) {
    throw InputError(fmt::format("the subject '{}' has no well-formed sha512, sha384, sha256 or parallelhash256 digest",
                                 subject.name));
  }
  if (is_release || is_file(subject)) return statement.subjects.push_back(std::move(subject));
  statement.other_subjects.push_back(std::move(subject.name));
}

size_t depth_within(dom::object object);

size_t depth_of(dom::element element) {
  if (dom::object object; element.get(object) == simdjson::SUCCESS) return 1 + depth_within(object);
  dom::array array;
  if (element.get(array) != simdjson::SUCCESS) return 0;
  size_t deepest = 0;
  for (const dom::element member : array) deepest = std::max(deepest, depth_of(member));
  return 1 + deepest;
}

size_t depth_within(dom::object object) {
  size_t deepest = 0;
  for (const auto field : object) deepest = std::max(deepest, depth_of(field.value));
  return deepest;
}

void write_own_predicate(JsonWriter& json, const Statement& statement) {
  json.name("predicateType").word(statement.expires ? expiring_predicate_type : predicate_type);
  write_meta(json.name("predicate").begin_object(), statement.meta);
  json.name("created").text(statement.created);
  if (statement.expires) json.name("expires").word(format_time(*statement.expires));
  json.end_object();
}

StatementOutline::Subject outline_subject(dom::object subject) {
  StatementOutline::Subject outline;
  if (const auto name = find(subject, "name")) outline.name = as<std::string_view>(*name, "name");
  for (const auto digest : member<dom::object>(subject, "digest")) {
    outline.digests.emplace(digest.key, as<std::string_view>(digest.value, "digest"));
  }
  return outline;
}

// One step of a JSON Pointer. simdjson's own would take the first of two members that have one name.
std::optional<dom::element> step_into(dom::element parent, std::string_view step) {
  if (dom::array array; parent.get(array) == simdjson::SUCCESS) {
    size_t index = 0;
    std::from_chars(step.data(), step.data() + step.size(), index);
    dom::element found;
    if (std::to_string(index) != step || array.at(index).get(found) != simdjson::SUCCESS) return std::nullopt;
    return found;
  }

  std::string name;
  for (; !step.empty(); step.remove_prefix(step.front() == '~' ? 2 : 1)) {
    if (step.front() == '~' && !step.starts_with("~0") && !step.starts_with("~1")) return std::nullopt;
    name += step.starts_with("~1") ? '/' : step.front();
  }
  dom::object object;
  return parent.get(object) == simdjson::SUCCESS ? find(object, name) : std::nullopt;
}

}  // namespace

Meta values_in_predicate(const DsseEnvelope& envelope, std::span<const std::string> pointers) {
  Meta values;
  if (pointers.empty()) return values;
  dom::parser parser;
  const std::optional<dom::element> predicate =
      find(parse_object(parser, envelope.payload, "its payload"), "predicate");

  for (const std::string& pointer : pointers) {
    std::optional<dom::element> at = predicate;
    std::string_view rest = pointer;
    while (at && rest.starts_with('/')) {
      const std::string_view step = rest.substr(1, rest.find('/', 1) - 1);
      rest.remove_prefix(1 + step.size());
      at = step_into(*at, step);
    }
    std::string_view value;
    if (at && rest.empty() && at->get(value) == simdjson::SUCCESS) values.emplace(pointer, value);
  }
  return values;
}

Statement parse_statement(const DsseEnvelope& envelope, const std::optional<std::string>& other_type) {
  if (!other_type || !is_in_toto(envelope.payload_type))
    expect_type("payload type", envelope.payload_type, in_toto_payload_type);
  dom::parser parser;
  const SecretBytes& payload = envelope.payload;
  const dom::object object = parse_object(parser, payload, "its payload", {}, payload.capacity() - payload.size());
  const auto version = member<std::string_view>(object, "_type");
  if (!other_type || version != older_statement_type) expect_type("statement type", version, statement_type);
  const auto type = member<std::string_view>(object, "predicateType");
  const std::string_view own_type = type == expiring_predicate_type ? type : predicate_type;
  expect_type("predicate type", type, other_type ? *other_type : own_type,
              "{--predicate-type} accepts one type, in place of that of a release bundle");

  Statement statement;
  const auto subjects = member<dom::array>(object, "subject");
  constexpr size_t shortest_subject = 64;  // the digits of its digest alone
  reserve_large(statement.subjects, std::min(subjects.size(), envelope.payload.size() / shortest_subject));
  for (const dom::element subject : subjects) {
    add_subject(statement, parse_subject(as<dom::object>(subject, "subject")), !other_type);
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

std::optional<std::string> predicate_type_of(const DsseEnvelope& envelope) {
  if (!is_in_toto(envelope.payload_type)) return std::nullopt;
  try {
    dom::parser parser;
    return std::string(
        member<std::string_view>(parse_object(parser, envelope.payload, "its payload"), "predicateType"));
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool has_predicate_type(const DsseEnvelope& envelope, const PredicateType& other_type) {
  const std::optional<std::string> type = predicate_type_of(envelope);
  return other_type ? type == other_type : type == predicate_type || type == expiring_predicate_type;
}

// The text passes through a small buffer, so that the whole of it is written to memory only once.
SecretBytes write_statement(const Statement& statement, std::vector<size_t>* digest_offsets) {
  constexpr size_t buffered = 16384;
  constexpr size_t around_a_subject = 48;
  size_t usual_size = buffered + (statement.other_predicate ? statement.other_predicate->json.size() : 0);
  for (const SignedFile& subject : statement.subjects) {
    usual_size += subject.name.size() + 2 * subject.digest.algorithm->size + around_a_subject;
  }
  SecretBytes whole;
  reserve_large(whole, usual_size);

  TextBuffer text;
  const auto flush = [&] {
    append(whole, as_bytes(text.view()));
    text.truncate(0);
  };
  JsonWriter json(text);
  json.begin_object().name("_type").word(statement_type).name("subject").begin_array();
  for (const SignedFile& subject : statement.subjects) {
    const ByteView digest = subject.digest.view();
    json.begin_object().name("name").text(subject.name);
    json.name("digest").begin_object().name(subject.digest.algorithm->name).hex(digest);
    if (digest_offsets != nullptr) digest_offsets->push_back(whole.size() + text.size() - 1 - 2 * digest.size());
    json.end_object().end_object();
    if (text.size() >= buffered) flush();
  }
  json.end_array();

  if (const auto& other = statement.other_predicate) {
    json.name("predicateType").text(other->type).name("predicate").verbatim(other->json);
  } else {
    write_own_predicate(json, statement);
  }
  json.end_object();
  flush();
  return whole;
}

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
  dom::parser parser;
  const Hint hint = fmt::format("a predicate is one object, nested up to the limit of {}, whose numbers fit in 64 bits",
                                deepest_predicate);
  const dom::object object = parse_object(parser, file, "it", hint);
  if (depth_within(object) >= deepest_predicate) throw InputError("it nests too deeply", hint);
  if (std::string_view type;
      object["_type"].get(type) == simdjson::SUCCESS && type.starts_with("https://in-toto.io/Statement/")) {
    throw InputError("it is a whole in-toto Statement, and not the predicate of one",
                     "jq .predicate takes that out of it");
  }
  return std::string(trimmed(as_text(file)));
}

std::optional<StatementOutline> outline_statement(const DsseEnvelope& envelope) {
  if (!is_in_toto(envelope.payload_type)) return std::nullopt;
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
