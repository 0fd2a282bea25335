#include "formats/envelopes/jws/token.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <set>

#include "engine/core/base/error.h"
#include "formats/keys/jwk.h"
#include "formats/text/encoding.h"
#include "formats/text/json_members.h"
#include "formats/text/text.h"

namespace pqsign {
namespace jws {
namespace {

// What the member does, if that is reason to refuse it. Completes "..., which ...".
std::string_view objection_to(std::string_view member) {
  if (member == "crit") return "asks for an extension";
  if (member == "b64") return "changes how the payload is signed";
  return "";
}

[[noreturn]] void refuse_header(std::string_view problem) {
  throw InputError(fmt::format("the token's header {}", problem));
}

std::string text_of(const simdjson::dom::key_value_pair& member) {
  std::string_view text;
  if (member.value.get(text) != simdjson::SUCCESS) refuse_header(fmt::format("has no string for '{}'", member.key));
  return std::string(text);
}

template <class WriteMembers>
std::string header_of(const KnownKey& key, WriteMembers write_members) {
  TextBuffer text;
  JsonWriter json(text);
  json.begin_object().name("alg").word(jose_name(key.algorithm())).name("kid").text(jose_key_id(key));
  write_members(json);
  json.end_object();
  if (text.size() > longest_jws_header) {
    throw RequestError(fmt::format("the header would be longer than the limit of {} KiB", longest_jws_header >> 10));
  }

  TextBuffer encoded;
  append_base64url(encoded, as_bytes(text.view()));
  return std::string(encoded.view());
}

}  // namespace
}  // namespace jws

std::optional<Token> split_token(std::string_view text) {
  const size_t first = text.find('.');
  const size_t second = first == npos ? npos : text.find('.', first + 1);
  if (second == npos) return std::nullopt;
  return Token{text.substr(0, first), text.substr(first + 1, second - first - 1), text.substr(second + 1),
               text.substr(0, second)};
}

bool looks_like_token(std::string_view text) {
  text = trimmed(text);
  const std::optional<Token> token = split_token(trimmed(text.substr(0, text.find('\n'))));
  if (Bytes bytes; !token || !from_base64url(token->payload, bytes) || !from_base64url(token->signature, bytes))
    return false;
  try {
    parse_jws_header(token->header);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool looks_like_json_token(std::string_view text) {
  text = trimmed(text);
  const auto has = [&](std::string_view name) { return text.find(name) != npos; };
  return text.starts_with('{') && has(R"("protected")") && !has(R"("key_id")") && !has(R"("payloadType")") &&
         (has(R"("payload")") || has(R"("signature")"));
}

// A whole token is no such text, unless its header lets a payload go unencoded (RFC 7797).
bool is_token_less_its_signature(ByteView message) {
  constexpr std::string_view first_digits = "eICD7";  // of a brace, white space or a byte-order mark
  const std::string_view text = as_text(message);
  if (text.empty() || first_digits.find(text.front()) == npos) return false;
  const size_t dot = text.find('.');
  SecretBytes decoded;
  if (dot == npos || !from_loose_base64(text.substr(0, dot), decoded)) return false;
  const std::string_view header = trimmed(without_marks(as_text(decoded)));
  if (!header.starts_with('{') || !header.ends_with('}')) return false;
  return text.find('.', dot + 1) == npos || header.find("b64") != npos || header.find(R"(\u)") != npos;
}

JwsHeader parse_jws_header(std::string_view encoded) {
  using jws::refuse_header;
  if (encoded.size() * 3 / 4 > longest_jws_header) {
    refuse_header(fmt::format("is longer than the limit of {} KiB", longest_jws_header >> 10));
  }
  Bytes text;
  if (!from_base64url(encoded, text)) refuse_header("is not base64url");
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  if (text.empty() || parser.parse(text.data(), text.size()).get(object) != simdjson::SUCCESS) {
    refuse_header("is not a JSON object");
  }

  JwsHeader header{.json = simdjson::minify(object)};
  std::set<std::string_view> seen;
  for (const simdjson::dom::key_value_pair member : object) {
    if (!seen.insert(member.key).second) refuse_header(fmt::format("has '{}' twice", member.key.substr(0, 64)));
    if (member.key == "alg") header.alg = jws::text_of(member);
    if (member.key == "kid") header.kid = jws::text_of(member);
    if (const std::string_view objection = jws::objection_to(member.key); !objection.empty()) {
      header.fault = fmt::format("the token's header has '{}', which {}", member.key, objection);
    }
  }
  if (!seen.contains("alg")) refuse_header("has no 'alg'");
  if (header.alg == "none") header.fault = "the token's alg is 'none': it is not signed";
  return header;
}

void check_jws_member(std::string_view name) {
  constexpr std::array<std::string_view, 6> of_the_key = {"alg", "kid", "jwk", "jku", "x5c", "x5u"};
  const std::string_view objection =
      std::ranges::count(of_the_key, name) > 0 ? "the key decides" : jws::objection_to(name);
  if (!objection.empty()) throw RequestError(fmt::format("a header cannot be given '{}', which {}", name, objection));
}

std::string encode_jws_header(const KnownKey& key, const std::map<std::string, std::string>& members) {
  return jws::header_of(key, [&](JsonWriter& json) {
    for (const auto& [name, value] : members) json.name(name).text(value);
  });
}

std::string reissue_jws_header(const KnownKey& key, std::string_view older) {
  const JwsHeader header = parse_jws_header(older);
  return jws::header_of(key, [&](JsonWriter& json) {
    for (JsonMembers members(header.json); members.next();) {
      if (members.name() != "alg" && members.name() != "kid") json.member(members.text());
    }
  });
}

}  // namespace pqsign
