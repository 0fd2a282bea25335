// JSON Web Signatures in the compact form (RFC 7515): HEADER.PAYLOAD.SIGNATURE, each in base64url. What is signed is
// the text before the second dot.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/keys/keyring.h"
#include "formats/lists/record.h"

namespace pqsign {

constexpr size_t longest_jws_header = size_t{16} << 10;       // as JSON
constexpr size_t longest_jws_payload = longest_line / 4 * 3;  // so that its token can be read as a line

// It points into the text, and nothing is decoded.
struct Token {
  std::string_view header;
  std::string_view payload;
  std::string_view signature;
  std::string_view signed_text;
};

// Empty unless it has two dots. A third would be part of the signature.
std::optional<Token> split_token(std::string_view text);

// Whether the first line is a token of any algorithm.
bool looks_like_token(std::string_view text);

// Whether it begins as one of the two JSON forms of a token, which are not read.
bool looks_like_json_token(std::string_view text);

// Whether a signature on it would complete a token.
bool is_token_less_its_signature(ByteView message);

// What a header says. None of it has been verified.
struct JwsHeader {
  std::string alg;
  std::optional<std::string> kid;
  std::string json;
  std::string fault;  // why no token with this header can count, whatever the key; or empty
};

// Throws Error unless it is a JSON object with an `alg`, and no name twice.
JwsHeader parse_jws_header(std::string_view encoded);

// Throws RequestError for a member that a user may not add to a header, since it would change what the token means.
void check_jws_member(std::string_view name);

// The encoded header of the key's tokens, with these members besides `alg` and `kid`. Throws Error if it is too long.
std::string encode_jws_header(const KnownKey& key, const std::map<std::string, std::string>& members);

// The same with the members of an older token's encoded header.
std::string reissue_jws_header(const KnownKey& key, std::string_view older);

}  // namespace pqsign
