#include "engine/keys/private_key_guard.h"

#include "engine/core/base/error.h"
#include "engine/core/base/secret.h"
#include "formats/keys/private_key_check.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t shortest_key = 60;

// In any style: private_key, privateKey or PRIVATE-KEY.
bool names_private_key(std::string_view field) {
  const auto begins_with = [field](std::string_view words) {
    for (const char c : field) {
      if (words.empty() || c == '_' || c == '-' || c == ' ') continue;
      if (in_lower_case(c) != words.front()) return false;
      words.remove_prefix(1);
    }
    return words.empty();
  };
  return begins_with("privatekey") || begins_with("privkey") || begins_with("secretkey");
}

}  // namespace

void refuse_private_key(ByteView text, const std::string& name) {
  if (!holds_private_key(text.first(std::min(text.size(), private_key_search_size)))) return;
  throw RefusedError(name + " holds a private key, which this job would give away", "check which file was meant");
}

void refuse_private_key_in(std::span<const std::string_view> first_lines) {
  SecretBytes start;
  for (const std::string_view line : first_lines) {
    if (start.size() > private_key_search_size) break;
    append(start, as_bytes(line.substr(0, private_key_search_size)));
    start.push_back('\n');
  }
  if (!start.empty()) refuse_private_key(start, "the input");
}

void refuse_private_key_in_record(std::string_view record, std::span<const std::string_view> public_fields) {
  std::string_view field, previous;
  for (size_t start = 0, end = 0; (end = record.find('"', start)) != npos; start = end + 1) {
    const std::string_view piece = record.substr(start, end - start);
    if (trimmed(piece).starts_with(':')) {
      field = previous;
      if (names_private_key(field))
        throw InputError("the record has a field for a private key, which would be given away");
      if (field == "kty") refuse_private_key(as_bytes(record), "the record");
    } else if (piece.size() >= shortest_key && std::ranges::count(public_fields, field) == 0) {
      refuse_private_key(as_bytes(piece), "the record");
    }
    previous = piece;
  }
}

bool is_private_key_as_word(std::string_view word) {
  return word.size() >= shortest_key &&
         (holds_private_key(as_bytes(word)) || holds_private_key(as_bytes(word.substr(word.find('=') + 1))));
}

void refuse_private_key_as_word(std::string_view word) {
  if (!is_private_key_as_word(word)) return;
  throw RequestError("a private key's own text was given, where it could be seen",
                     "put it in a variable, and give env:NAME");
}

}  // namespace pqsign
