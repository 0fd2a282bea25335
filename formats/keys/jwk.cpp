#include "formats/keys/jwk.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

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

// Those that pqsign looks at. The two keys point into the text, so that the parser copies no secret.
struct Members {
  std::string type;
  std::string algorithm;
  std::string_view public_key;
  std::optional<std::string_view> seed;
  bool for_signatures = true;
  std::optional<std::vector<Members>> keys;  // of a set
};

std::string_view between_quotes(json::value value) {
  const std::string_view token = trimmed(value.raw_json_token());
  if (token.size() < 2 || !token.starts_with('"') || !token.ends_with('"')) damaged("JWK");
  return token.substr(1, token.size() - 2);
}

bool allows_signatures(json::array operations) {
  bool allowed = false;
  for (const std::string_view operation : operations) allowed = allowed || operation == "sign" || operation == "verify";
  return allowed;
}

enum class Level { Top, InSet };

// Parsers differ on which of two equal names wins, so a repeated one is refused.
Members read_members(json::object object, Level level) {
  Members members;
  std::set<std::string_view> seen;
  for (auto field : object) {
    const std::string_view name = field.unescaped_key();
    if (!seen.insert(name).second) throw KeyError("a member of the JWK is repeated");
    json::value value = field.value();
    if (name == "kty") members.type = std::string_view(value);
    if (name == "alg") members.algorithm = std::string_view(value);
    if (name == "pub") members.public_key = between_quotes(value);
    if (name == "priv") members.seed = between_quotes(value);
    if (name == "use" && std::string_view(value) != "sig") members.for_signatures = false;
    if (name == "key_ops" && !allows_signatures(value)) members.for_signatures = false;
    if (name != "keys" || level != Level::Top) continue;
    members.keys.emplace();
    for (json::object key : value.get_array()) members.keys->push_back(read_members(key, Level::InSet));
  }
  return members;
}

// `text` is followed by the parser's padding.
Members read_document(std::string_view text) {
  const StackWiper wiper;  // the parser copies the end of the text there
  try {
    json::parser parser;
    json::document document = parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
    Members members = read_members(document.get_object(), Level::Top);
    if (document.current_location().error() != simdjson::SUCCESS) return members;
  } catch (const simdjson::simdjson_error&) {
    damaged("JWK");
  }
  throw KeyError("more follows the JWK", R"(put several in a JWK Set: {"keys":[...]})");
}

SecretBytes decode_part(std::string_view digits, size_t size) {
  SecretBytes bytes;
  if (!from_loose_base64(digits, bytes) || bytes.size() != size) damaged("JWK");
  return bytes;
}

// Empty if it is of another type or algorithm.
std::optional<KeyObject> object_of(Algorithms algorithms, const Members& members) {
  const Algorithm* algorithm = algorithm_of_jose_name(algorithms, members.algorithm);
  if (members.type.empty() || (members.type == "AKP" && members.algorithm.empty())) damaged("JWK");
  if (members.type != "AKP" || algorithm == nullptr) return std::nullopt;
  if (!members.for_signatures) throw KeyError("the JWK's 'use' or 'key_ops' says that it is not for signatures");
  const SecretBytes public_key = decode_part(members.public_key, algorithm->public_key_size);
  if (!members.seed) return public_key_object({algorithm, public_key});
  return KeyObject{KeyKind::Private,
                   encode_key_pair({algorithm, public_key}, decode_part(*members.seed, algorithm->seed_size))};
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

bool looks_like_jwk(std::string_view text) { return trimmed(text).starts_with('{') && text.find(R"("kty")") != npos; }

std::vector<KeyObject> read_jwks(Algorithms algorithms, std::string_view text) {
  SecretBytes padded(text.size() + simdjson::SIMDJSON_PADDING);
  std::ranges::copy(text, padded.begin());
  const jwk::Members top = jwk::read_document(as_text(padded).substr(0, text.size()));
  std::vector<KeyObject> objects;
  for (const jwk::Members& members : top.keys ? std::span(*top.keys) : std::span(&top, 1)) {
    if (std::optional<KeyObject> object = jwk::object_of(algorithms, members)) objects.push_back(std::move(*object));
  }
  if (!objects.empty()) return objects;
  const std::string_view kind = top.type == "AKP" ? top.algorithm : top.type;
  throw KeyError(top.keys ? "the JWK Set has no ML-DSA key"
                          : fmt::format("it is a JWK for {}, not for ML-DSA", kind.substr(0, 64)));
}

std::string jwk_thumbprint(PublicKeyView key) {
  TextBuffer text;
  JsonWriter json(text);
  jwk::write_required_members(json.begin_object(), key).end_object();
  return jwk::base64url(Hasher().digest(*find_digest("sha256"), as_bytes(text.view())).view());
}

std::string write_public_jwks(std::span<const PublicKeyView> keys) {
  TextBuffer text;
  JsonWriter json(text);
  const bool is_set = keys.size() != 1;
  if (is_set) json.begin_object().name("keys").begin_array();
  for (const PublicKeyView& key : keys) {
    jwk::write_required_members(json.begin_object().name("kid").word(jwk_thumbprint(key)), key).end_object();
  }
  if (is_set) json.end_array().end_object();
  json.end_line();
  return std::string(text.view());
}

}  // namespace pqsign
