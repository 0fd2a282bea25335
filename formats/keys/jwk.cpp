#include "formats/keys/jwk.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include <map>
#include <set>

#include "engine/core/hashes/digest.h"
#include "formats/keys/der.h"
#include "formats/text/json_writer.h"
#include "formats/text/text.h"

namespace pqsign {
namespace jwk {
namespace {

namespace json = simdjson::ondemand;

constexpr std::array<std::string_view, 3> names = {"ML-DSA-44", "ML-DSA-65", "ML-DSA-87"};

// Those that pqsign looks at. The keys point into the text, so that the parser copies no secret.
struct Members {
  std::string type;
  std::string algorithm;
  std::string curve;
  std::string id;
  std::map<std::string, std::string_view, std::less<>> parts;  // pub, priv, x and d
  KeyPurposes purposes{.encapsulate = false, .stated_by = "the JWK's 'use' or 'key_ops'"};
  std::optional<std::vector<Members>> keys;  // of a set
};

std::string_view between_quotes(json::value value) {
  const std::string_view token = trimmed(value.raw_json_token());
  if (token.size() < 2 || !token.starts_with('"') || !token.ends_with('"')) damaged("JWK");
  return token.substr(1, token.size() - 2);
}

// The parser's own accessors copy whole SIMD blocks, and so what follows a string too, into a buffer that is never
// wiped.
class Strings {
 public:
  Strings(const json::parser& parser, size_t text_size)
      : parser_(parser), buffer_(text_size + simdjson::SIMDJSON_PADDING) {}

  std::string_view read(json::raw_json_string string) { return parser_.unescape(string, end_); }
  std::string_view read(json::value value) { return read(value.get_raw_json_string().value()); }

 private:
  const json::parser& parser_;
  SecretBytes buffer_;
  uint8_t* end_ = buffer_.data();
};

void limit_to(json::array operations, Strings& strings, KeyPurposes& purposes) {
  std::set<std::string_view> allowed;
  for (json::value operation : operations) allowed.insert(strings.read(operation));
  purposes.sign = purposes.sign && allowed.contains("sign");
  purposes.verify = purposes.verify && allowed.contains("verify");
}

enum class Level { Top, InSet };

// Parsers differ on which of two equal names wins, so a repeated one is refused.
Members read_members(json::object object, Strings& strings, Level level) {
  Members members;
  std::set<std::string_view> seen;
  for (auto field : object) {
    const std::string_view name = strings.read(field.key().value());
    if (!seen.insert(name).second) throw KeyError("a member of the JWK is repeated");
    json::value value = field.value();
    if (name == "kty") members.type = strings.read(value);
    if (name == "alg") members.algorithm = strings.read(value);
    if (name == "crv") members.curve = strings.read(value);
    if (name == "kid" && value.type() == json::json_type::string) members.id = strings.read(value);
    if (name == "pub" || name == "priv" || name == "x" || name == "d")
      members.parts.emplace(name, between_quotes(value));
    if (name == "use" && strings.read(value) != "sig") members.purposes.sign = members.purposes.verify = false;
    if (name == "key_ops") limit_to(value, strings, members.purposes);
    if (name != "keys" || level != Level::Top) continue;
    members.keys.emplace();
    for (json::object key : value.get_array()) members.keys->push_back(read_members(key, strings, Level::InSet));
  }
  return members;
}

// `text` is followed by the parser's padding.
Members read_document(std::string_view text) {
  try {
    json::parser parser;
    json::document document = parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
    Strings strings(parser, text.size());
    return read_members(document.get_object(), strings, Level::Top);
  } catch (const simdjson::simdjson_error&) {
    damaged("JWK");
  }
}

// The size of the string with which the text begins, with its quotes.
size_t string_size(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// With the parser's padding, and with spaces for the line breaks that a secret store has written as \n.
SecretBytes prepared(std::string_view text) {
  SecretBytes padded(text.size() + simdjson::SIMDJSON_PADDING);
  std::ranges::copy(text, padded.begin());
  for (size_t at = 0; at < text.size(); at += text[at] == '"' ? string_size(text.substr(at)) : 1) {
    if (text.substr(at, 2) == "\\n" || text.substr(at, 2) == "\\r") padded[at] = padded[at + 1] = ' ';
  }
  return padded;
}

SecretBytes decode_part(const Members& members, std::string_view name, size_t size) {
  const auto found = members.parts.find(name);
  if (found == members.parts.end()) damaged("JWK");

  SecretBytes bytes;
  if (!from_loose_base64(found->second, bytes) || bytes.size() != size) damaged("JWK");
  return bytes;
}

KeyMember usable_key(const Algorithm& algorithm, const Members& members, std::string_view public_name,
                     std::string_view private_name) {
  const SecretBytes key = decode_part(members, public_name, algorithm.public_key_size);
  if (!members.parts.contains(private_name)) return public_member({&algorithm, key});
  return {KeyKind::Private,
          encode_key_pair({&algorithm, key}, decode_part(members, private_name, algorithm.seed_size))};
}

KeyMember unusable_key(const Members& members) {
  using enum Unusable::Kind;
  const KeyKind kind =
      members.parts.contains("priv") || members.parts.contains("d") ? KeyKind::Private : KeyKind::Public;
  const std::string& type = members.type;
  if (type.empty() || (type == "AKP" && members.algorithm.empty())) {
    return unusable_member(
        kind, members.parts.contains("pub") ? PostQuantum : Other,
        fmt::format("it is a damaged JWK, or other JSON: it has no '{}'", type.empty() ? "kty" : "alg"));
  }

  const std::string reason =
      fmt::format("it is a JWK for {}, not for ML-DSA or Ed25519", excerpt(type == "AKP" ? members.algorithm : type));
  const std::string& curve = members.curve;
  const bool classical = type == "RSA" || type == "EC" || type == "oct" ||
                         (type == "OKP" && (curve == "Ed448" || curve == "X25519" || curve == "X448"));
  return unusable_member(kind, classical ? Classical : type == "OKP" ? Other : PostQuantum, reason);
}

KeyMember member_of(Algorithms algorithms, const Members& members) {
  const bool is_pair = members.type == "AKP";
  const Algorithm* algorithm = is_pair ? algorithm_of_jose_name(algorithms, members.algorithm) : nullptr;
  if (members.type == "OKP" && members.curve == "Ed25519") algorithm = find_algorithm(algorithms, "ed25519");
  if (algorithm == nullptr) return unusable_key(members);

  KeyMember member = usable_key(*algorithm, members, is_pair ? "pub" : "x", is_pair ? "priv" : "d");
  member.names.kid = members.id;
  member.purposes = members.purposes;
  return member;
}

std::string base64url(ByteView bytes) {
  TextBuffer digits;
  append_base64url(digits, bytes);
  return std::string(digits.view());
}

// The members that a thumbprint covers, in its order.
JsonWriter& write_required_members(JsonWriter& json, PublicKeyView key) {
  const std::string_view name = jose_name(*key.algorithm);
  if (name.empty()) {
    throw KeyError(fmt::format("JOSE has no name for {}", key.algorithm->name),
                   "use a key of ml-dsa-44, ml-dsa-65 or ml-dsa-87");
  }
  return json.name("alg").word(name).name("kty").word("AKP").name("pub").word(base64url(key.key));
}

}  // namespace
}  // namespace jwk

std::string_view jose_name(const Algorithm& algorithm) {
  const auto is_its = [&](std::string_view name) { return find_algorithm(std::array{&algorithm}, name) != nullptr; };
  const auto* found = std::ranges::find_if(jwk::names, is_its);
  return found == jwk::names.end() ? "" : *found;
}

const Algorithm* algorithm_of_jose_name(Algorithms algorithms, std::string_view name) {
  return std::ranges::count(jwk::names, name) > 0 ? find_algorithm(algorithms, name) : nullptr;
}

bool looks_like_jwk(std::string_view text) {
  const auto has = [&](std::string_view name) { return text.find(name) != npos; };
  return trimmed(text).starts_with('{') && (has(R"("kty")") || (has(R"("alg")") && has(R"("pub")")));
}

std::string_view first_json_object(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); at += text[at] == '"' ? jwk::string_size(text.substr(at)) : 1) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return text.substr(0, at + 1);
  }
  return text;
}

KeyMembers read_jwks(Algorithms algorithms, std::string_view object) {
  const StackWiper wiper;  // the parser copies the end of the text there, and an exception may spill registers
  const SecretBytes padded = jwk::prepared(object);
  const jwk::Members top = jwk::read_document(as_text(padded).substr(0, object.size()));
  if (top.keys && !top.type.empty()) throw KeyError("it is both a JWK and a JWK Set");

  KeyMembers members;
  for (const jwk::Members& each : top.keys ? std::span(*top.keys) : std::span(&top, 1)) {
    members.emplace_back(jwk::member_of(algorithms, each)).in_jwk_set = top.keys.has_value();
  }
  return members;
}

std::string jwk_thumbprint(PublicKeyView key) {
  TextBuffer text;
  JsonWriter json(text);
  jwk::write_required_members(json.begin_object(), key).end_object();
  return jwk::base64url(Hasher().digest(*find_digest("sha256"), as_bytes(text.view())).view());
}

std::string jose_key_id(const KnownKey& key) {
  return key.names.kid.empty() ? jwk_thumbprint(key.public_half()) : key.names.kid;
}

std::string write_public_jwks(const Keyring& ring) {
  TextBuffer text;
  JsonWriter json(text);
  const bool is_set = ring.keys().size() != 1;
  if (is_set) json.begin_object().name("keys").begin_array();
  for (const KnownKey& key : ring.keys()) {
    json.begin_object().name("kid").text(jose_key_id(key));
    jwk::write_required_members(json, key.public_half()).end_object();
  }
  if (is_set) json.end_array().end_object();
  json.end_line();
  return std::string(text.view());
}

}  // namespace pqsign
